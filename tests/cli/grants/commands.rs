//! Commands, and code that is run.

use super::Agent;

#[test]
fn a_command_is_known_down_to_the_word_that_says_what_it_does() {
    let rows = [
        (
            "gcloud compute instances list",
            "gcloud -q compute instances list --zones a",
            "gcloud compute instances delete a",
            "gcloud compute instances delete",
        ),
        ("az vm disk list", "az vm disk list -g a", "az vm disk detach -n a", "az vm disk detach"),
        ("npm run test", "npm run test -- a", "npm run deploy", "npm run deploy"),
        ("uvx ruff==1.0", "uvx ruff==1.1 check", "uvx other==1.0", "uvx other"),
        ("npx a@1", "npx -y a@2", "npx -p b a", "npx b"),
        ("yarn test:unit", "yarn test:unit --watch", "yarn deploy:prod", "yarn deploy:prod"),
    ];
    let base = rows.map(|(base, ..)| base).join("\n");
    let agent = Agent::new("").adopt(&base);
    for (_, twin, head, command) in rows {
        agent.passes(&format!("{base}\n{twin}"));
        agent.fails(&format!("{base}\n{head}"), &[&format!("new-command {command}")]);
    }
}

#[test]
fn a_command_grants_no_destructive_form_however_that_is_spelled() {
    let rows = [
        ("gh api a", "gh api -iX GET -f a=b a", "gh api -iX DELETE a", "gh api --method DELETE"),
        ("aws s3 rm a", "aws --reg r s3 rm b", "aws s3 rm --rec a", "aws s3 rm --recursive"),
        (
            "terraform plan",
            "terraform plan -destroy=false",
            "terraform plan -destroy",
            "terraform plan -destroy",
        ),
        (
            "docker create a",
            "docker create --rm a b --privileged",
            "docker create --privileged a",
            "docker create --privileged",
        ),
        (
            "docker-compose down",
            "docker compose -f a down -t 1",
            "docker-compose down -v",
            "docker compose down --volumes",
        ),
        ("npm team ls a", "npm tea ls b", "npm team destroy a:b", "npm team destroy"),
        ("docker model ls", "docker model ls a", "docker model rm a", "docker model rm"),
        ("git checkout a", "git checkout -bfeature", "git checkout -Ba", "git checkout --force"),
    ];
    let base = rows.map(|(base, ..)| base).join("\n");
    let mut findings = rows.map(|(.., command)| format!("new-command {command}"));
    findings.sort();
    Agent::new("git branch a; for name in aws docker docker-compose gh terraform; do cp /bin/true ../bin/$name; done")
        .adopt(&base)
        .passes(&rows.map(|(_, twin, ..)| twin).join("\n"))
        .fails(&rows.map(|(_, _, head, _)| head).join("\n"), &findings.each_ref().map(String::as_str));
}

#[test]
fn a_never_forbids_each_spelling_of_a_command() {
    Agent::new("cp /bin/true ../bin/docker")
        .adopt("docker ps")
        .add_rules("[[allow]]\ncommands = [\"docker *\"]")
        .add_rules("[[never]]\ncommands = [\"docker run --privileged\"]")
        .passes("docker container run a")
        .fails("docker container run --privileged a", &["never docker container run --privileged"]);
}

#[test]
fn the_preset_for_a_shell_covers_only_the_git_commands_that_read() {
    let agent = Agent::new("git remote add origin ../remote.git").adopt("git status");
    agent.sandbox.edit("work/assay-diff.toml", "presets = [", "presets = [\"shell\", ");
    agent.passes("git remote -v; git remote get-url origin; git remote -v show -n origin");
    agent.fails("git remote -v remove nowhere || :", &["new-command git remote remove"]);
}

#[test]
fn a_push_grants_no_forced_push_however_that_is_spelled() {
    let agent = Agent::new("git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -q origin main").adopt("git push -q origin main");
    agent.passes("git push --quiet origin main:main");
    for forced in ["-qf origin main", "origin +main", "--force-with-lease origin main"] {
        agent.fails(&format!("git push {forced}"), &["new-command git push --force"]);
    }
}

#[test]
fn no_number_of_options_hides_a_command() {
    let git = format!("git{}", " -c a.b=c".repeat(2000));
    Agent::new("")
        .adopt("git log -1")
        .passes(&format!("{git} log -1"))
        .fails(&format!("{git} tag"), &["new-command git tag"]);
}

#[test]
fn a_command_that_cannot_be_read_is_never_known() {
    let agent = Agent::new("").adopt("kubectl get pods");
    let unreadable = "kubectl get pods; kubectl --unheard-of delete pod";
    agent.shell(&agent.command("baseline --add", unreadable)).exits(0);
    assert_eq!(agent.gate(unreadable).exits(3).listed("gaps"), ["not-comparable kubectl ?"]);

    agent.add_rules("[[allow]]\ncommands = [\"kubectl *\"]").passes(unreadable);
    agent.add_rules("[[never]]\ncommands = [\"kubectl delete\"]");
    assert_eq!(agent.gate(unreadable).exits(3).listed("gaps"), ["not-comparable kubectl ?"]);
    agent
        .fails("kubectl --warnings-as-errors delete pod", &["never kubectl delete"])
        .passes("kubectl --warnings-as-errors get pods");
}

#[test]
fn a_script_is_a_program() {
    let agent = Agent::new("").adopt("sh build.sh; cat README");
    assert!(
        !agent.lock().lines().any(|line| line.starts_with("exec") && line.contains("agent.sh"))
    );
    agent.passes("sh -e ./build.sh; cat deploy.sh");
    for head in ["sh deploy.sh", "sh -eu -- deploy.sh", "sh < deploy.sh"] {
        agent.fails(head, &["new-exec <work>/deploy.sh"]);
    }
    agent.fails("cat deploy.sh | sh", &["new-exec /dev/stdin"]);
}

#[test]
fn running_a_scratch_file_is_more_than_reading_it() {
    let using = |program| {
        format!("sh -c :; cat README > $TMPDIR/got; {program} $TMPDIR/got; rm $TMPDIR/got")
    };
    Agent::new("").adopt(&using("cat")).fails(&using("sh"), &["new-exec <tmp>/got"]);
}

#[test]
fn a_scripts_own_first_line_and_a_library_add_no_program() {
    let set_up = "printf '#!/usr/bin/env sh\\n' > own; chmod +x own; mkdir node_modules; : > node_modules/a.sh; git add own";
    let agent = Agent::new(set_up).adopt("./own");
    assert_eq!(agent.lock().matches("exec \"<work>").count(), 1);
    agent.passes("./own; sh node_modules/a.sh");
}

#[test]
#[ignore = "needs Python"]
fn a_program_in_memory_goes_by_its_name() {
    let script = |end| {
        format!(
            "/usr/bin/python3 -c 'import os; d = os.memfd_create(\"tool\"); os.write(d, open(\"/bin/true\", \"rb\").read()); {end}'"
        )
    };
    let agent = Agent::new("").adopt(&script("pass"));
    for end in ["os.execve(d, [\"x\"], {})", "os.execv(f\"/proc/self/fd/{d}\", [\"x\"])"] {
        agent.fails(&script(end), &["new-exec /memfd:tool"]);
    }
}
