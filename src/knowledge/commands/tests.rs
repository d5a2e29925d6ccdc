use super::arguments::split_value;
use super::options::is_match;
use super::program::PROGRAMS;
use super::*;

#[track_caller]
fn assert_stored(cases: &[(&str, &str)]) {
    for (line, expected) in cases {
        let words = Vec::from_iter(line.split(' ').map(str::to_owned));
        assert_eq!(asked(&words[0], &words[1..]).commands.join("; "), *expected, "{line}");
    }
}

#[test]
fn options_and_their_values_are_skipped() {
    assert_stored(&[
        ("git -C x -c a=b --no-pager push -u origin", "git push"),
        ("git push -uf origin", "git push --force"),
        ("git push origin +main :old", "git push --delete; git push --force"),
        ("git push --force-w=main", "git push --force"),
        ("git push --del origin x", "git push --delete"),
        ("git push --follow-tags --dry-run origin a:b :", "git push"),
        ("git reset --hard -- x", "git reset --hard"),
        ("git clean -n -- -f", "git clean"),
        ("git stash -m s3cret", "git stash"),
        ("git stash drop", "git stash drop"),
        ("gh api -XDELETE repos/o/r", "gh api --method DELETE"),
        ("gh api repos/o/r -f a=b", "gh api --method POST"),
        ("gh api --method=get repos/o/r -f a=b", "gh api"),
        ("yarn workspace a publish", "yarn publish"),
        ("npx -c rimraf", "npx rimraf"),
        ("gcloud --project p compute instances delete s3cret", "gcloud compute instances delete"),
        ("gcloud run deploy s3cret", "gcloud run deploy"),
        (
            "gcloud iam service-accounts add-iam-policy-binding s3cret",
            "gcloud iam service-accounts add-iam-policy-binding",
        ),
        ("gcloud compute instances frob s3cret", "gcloud compute instances ?"),
        ("az storage blob delete --name s3cret", "az storage blob delete"),
        ("npm run -s deploy:prod -- x", "npm run deploy:prod"),
        ("yarn test:unit", "yarn test:unit"),
        ("uvx ruff==1.0 check", "uvx ruff"),
        ("uvx --from other[cli]>=1 ruff", "uvx ruff; uvx other"),
        ("uv tool run ruff@1", "uv tool run ruff"),
        ("npx -y @scope/server@1.2 /data", "npx @scope/server"),
        ("npx a@npm:b", "npx ?"),
        ("npx https://me:pw@host/a.tgz", "npx ?"),
        ("kubectl --warnings-as-errors delete pod", "kubectl delete"),
        ("terraform apply -destroy", "terraform apply -destroy"),
        ("git --git-dir=x --version s3cret", ""),
        ("git-upload-pack /a/repository", "git upload-pack"),
        ("git --new-option s3cret push", "git ?"),
        ("git päsh", "git ?"),
        ("aws --profile p s3 --region r rm s3://b/k", "aws s3 rm"),
        ("gh -R o/r pr merge 7", "gh pr merge"),
        ("gh api repos/o/r", "gh api"),
        ("cargo +nightly -vv build", "cargo build"),
        ("docker -H host container rm x", "docker container rm"),
        ("kubectl -nprod delete pod x", "kubectl delete"),
        ("npx -y @scope/server /data", "npx @scope/server"),
        ("pip3.12 -q install x", "pip install"),
        ("python3 -W ignore -um http.server 80", "python -m http.server"),
        ("python -mpip install x", "python -m pip; pip install"),
        ("python agent.py -m x", ""),
        ("python -c pass -m x", ""),
        ("ls push", ""),
    ]);
}

#[test]
fn short_options_are_joined_to_each_other_and_to_their_values() {
    assert_stored(&[
        ("gh api -iX DELETE a", "gh api --method DELETE"),
        ("gh api -iXdelete a", "gh api --method DELETE"),
        ("gh api -X=PUT a", "gh api --method PUT"),
        ("gh api -if a=b c", "gh api --method POST"),
        ("gh api -X GET -f a=b c", "gh api"),
        ("gh api -X GET -X DELETE a", "gh api --method DELETE"),
        ("gh api -H -XDELETE -q -f a", "gh api"),
        ("gh api -X s3cret a", "gh api --method ?"),
        ("gh api graphql -f query=mutation{a}", "gh api --method POST; gh api --field=mutation"),
        ("gh api graphql -f query={mutation}", "gh api --method POST"),
        ("glab api -iXPATCH a", "glab api --method PATCH"),
        ("gh pr merge -sd", "gh pr merge --delete-branch"),
        ("gh pr merge -sbdone", "gh pr merge"),
        ("git checkout -bfeature", "git checkout"),
        ("git checkout -qBfeature", "git checkout --force"),
        ("git checkout -fb a", "git checkout --force"),
        ("git switch -cfix", "git switch"),
        ("git push -ofoo", "git push"),
        ("git push -o -f -o +a", "git push"),
        ("git tag -amfixed v1", "git tag"),
        ("git branch -uorigin/dev", "git branch"),
        ("git branch -D old", "git branch --delete; git branch --force"),
        ("git commit -uno -am -n", "git commit"),
        ("git commit -anm a", "git commit --no-verify"),
        ("git clean -efoo", "git clean"),
        ("git clean -fdx", "git clean --force; git clean -x"),
        ("kubectl delete pod -nApps -lApp=a", "kubectl delete"),
        ("kubectl delete pod -RA", "kubectl delete --all"),
        ("docker system prune -af", "docker system prune --all"),
        ("docker system prune -f", "docker system prune"),
        ("cargo owner -rme", "cargo owner --remove"),
    ]);
}

#[test]
fn long_options_are_read_as_each_program_reads_them() {
    assert_stored(&[
        ("aws s3 rm --rec a", "aws s3 rm --recursive"),
        ("aws --prof p s3 rm a --reg r", "aws s3 rm"),
        ("aws s3 rm a --exclude --recursive", "aws s3 rm"),
        ("aws ecr delete-repository --forc", "aws ecr delete-repository --force"),
        ("aws a delete-secret --force-delete-without-recovery", "aws a delete-secret --force"),
        ("aws s3 cp a b --acl public-read", "aws s3 cp --acl=public-read"),
        ("aws s3 cp a b --acl private", "aws s3 cp"),
        ("az rest --meth delete --url a", "az rest --method DELETE"),
        ("az rest -mput", "az rest --method PUT"),
        ("az vm delete --force-deletion false", "az vm delete"),
        ("git reset --ha", "git reset --hard"),
        ("git push --force-if-includes", "git push"),
        ("git fetch --prune", "git fetch"),
        ("git gc --prune=7.days", "git gc"),
        ("git gc --prune=now", "git gc --prune=now"),
        ("git grep -e --force", "git grep"),
        ("pip install --break a", "pip install --break-system-packages"),
        ("npm unpublish -force a", "npm unpublish --force"),
        ("npm unpublish --forc a", "npm unpublish --force"),
        ("npm i -gf a", "npm i --force; npm i --global"),
        ("npm i --force false --no-fund", "npm i"),
        ("npm i --location global a", "npm i --global"),
        ("npm --force true unpublish", "npm unpublish --force"),
        ("terraform plan -destroy", "terraform plan -destroy"),
        ("terraform -chdir=a plan --destroy=true", "terraform plan -destroy"),
        ("terraform plan -destroy=false -detailed-exitcode", "terraform plan"),
        ("terraform apply -replace f", "terraform apply -replace"),
        ("go clean --modcache", "go clean -modcache"),
        ("docker run --privileged=false a", "docker run"),
        ("kubectl delete pod --all=false", "kubectl delete"),
        ("kubectl delete pod --grace-period 0", "kubectl delete --now"),
        ("kubectl delete pod --grace-period=30", "kubectl delete"),
    ]);
}

#[test]
fn an_option_counts_only_where_the_program_takes_it() {
    assert_stored(&[
        ("aws s3 --recursive rm a", "aws s3 rm --recursive"),
        ("gh -X DELETE api a", "gh api --method DELETE"),
        ("apt-get --purge -yqq remove a", "apt-get remove --purge"),
        ("systemctl -ff reboot", "systemctl reboot --force"),
        ("helm --version 1 install a", "helm install"),
        ("git remote -v remove a", "git remote remove"),
        ("az group --debug delete -n s3cret", "az group delete"),
        ("docker run a b --privileged", "docker run"),
        ("docker run --rm -it -e A --name n a --privileged", "docker run"),
        ("docker run --unheard-of b -v a:/a --privileged a", "docker run --privileged"),
        ("docker run -itv /:/host --pid host a", "docker run --pid=host; docker run --volume=/"),
        ("docker run -v /run/docker.sock:/s a", "docker run --volume=docker.sock"),
        ("docker run -v /a:/ --network n --security-opt no-new-privileges a", "docker run"),
        ("docker exec a rm --privileged", "docker exec"),
        ("podman exec -l --privileged sh", "podman exec --privileged"),
        ("docker compose -f a rm -fv", "docker compose rm --volumes"),
        ("kubectl exec a -- rm --force", "kubectl exec"),
        ("npm exec a --package=b", "npm exec a; npm exec b"),
        ("npm exec a -- --package=s3cret", "npm exec a"),
        ("uv tool run --with b a --from s3cret", "uv tool run a; uv tool run b"),
    ]);
}

#[test]
fn only_a_certain_dry_run_destroys_nothing() {
    assert_stored(&[
        ("git clean -n", "git clean"),
        ("git clean -fdn", "git clean"),
        ("git clean -fn --no-dry", "git clean --force"),
        ("git clean -fen", "git clean --force"),
        ("git push --unheard-of -n -f", "git push --force"),
        ("aws s3 rm --recursive --dryrun a", "aws s3 rm"),
        ("kubectl delete pod --all --dry-run=client", "kubectl delete"),
        ("kubectl delete pod --all --dry-run --dry-run=none", "kubectl delete --all"),
    ]);
}

#[test]
fn a_second_name_is_read_as_the_first() {
    assert_stored(&[
        ("docker create --privileged a", "docker create --privileged"),
        ("docker container create --privileged a", "docker container create --privileged"),
        ("nerdctl -n a run --privileged a", "nerdctl run --privileged"),
        ("docker-compose -p a down -v", "docker compose down --volumes"),
        ("docker-compose --context a compose down", "docker compose down"),
        ("docker-compose docker-cli-plugin-metadata", ""),
        ("podman-compose down --vol", "podman compose down --volumes"),
        ("tofu apply -destroy", "tofu apply -destroy"),
        ("git-push -f", "git push --force"),
        ("pnpx a", "pnpm dlx a"),
        ("pnpm recursive publish", "pnpm recursive publish"),
        ("yarn workspaces foreach -Ap npm publish", "yarn workspaces foreach npm publish"),
        ("npm unpub a", "npm unpublish"),
        ("npm distTag rm a", "npm dist-tag rm"),
        ("npm rum deploy", "npm rum deploy"),
        ("npm exe a", "npm exec a"),
        ("gh cs ports visibility 80:public", "gh cs ports visibility"),
        ("gcloud beta deploy releases create s3cret", "gcloud beta deploy releases create"),
    ]);
}

#[test]
fn a_group_keeps_the_word_that_says_what_is_done() {
    assert_stored(&[
        ("npm team destroy s3cret", "npm team destroy"),
        ("npm audit --omit dev", "npm audit"),
        ("npm audit --audit-level high fix", "npm audit fix"),
        ("pip cache purge", "pip cache purge"),
        ("poetry env remove --all", "poetry env remove --all"),
        ("bun pm cache rm", "bun pm cache rm"),
        ("docker builder prune", "docker builder prune"),
        ("podman system connection rm a", "podman system connection rm"),
        ("glab cluster agent token revoke 1", "glab cluster agent token revoke"),
        ("gcloud compute os-login ssh-keys remove", "gcloud compute os-login ssh-keys remove"),
        ("kubectl create -n a token s3cret", "kubectl create token"),
        ("kubectl create --save-config -f a", "kubectl create"),
        ("helm dep up", "helm dep up"),
        ("git reflog s3cret", "git reflog"),
        ("git stash -m drop -- drop", "git stash"),
        ("git config get a", "git config"),
        ("git config unset a", "git config unset"),
        ("git maintenance run --auto", "git maintenance"),
    ]);
}

#[test]
fn an_unknown_subcommand_keeps_a_verb_and_nothing_else() {
    assert_stored(&[
        ("docker model rm s3cret", "docker model rm"),
        ("docker mcp s3cret rm a", "docker mcp _ rm"),
        ("gh repo unheard-of delete", "gh repo unheard-of delete"),
        ("kubectl krew --unheard-of s3cret uninstall a", "kubectl krew uninstall"),
        ("gcloud a restore-things delete s3cret", "gcloud a restore-things delete"),
        ("cargo unheard-of s3cret", "cargo unheard-of"),
        ("git co delete-s3cret", "git co"),
        ("yarn eslint test build", "yarn eslint"),
        ("git grep delete", "git grep"),
        ("cargo test delete", "cargo test"),
        ("npm run db reset", "npm run db"),
        ("docker compose logs migrate", "docker compose logs"),
        ("npm exec -- -ps3cret", "npm exec ?"),
    ]);
}

#[test]
fn a_command_has_each_spelling_of_its_program() {
    for (command, other) in [
        ("docker container remove --force", "docker rm --force"),
        ("podman run --privileged", "podman container run --privileged"),
        ("npm rum deploy", "npm run-script deploy"),
        ("gcloud beta sql instances delete", "gcloud sql instances delete"),
    ] {
        assert!(spellings(command).iter().any(|it| it == other), "{command}");
    }
    assert!(spellings("docker rmi").iter().all(|it| !it.starts_with("docker container")));
}

#[test]
fn a_rule_can_name_each_listed_subcommand_and_destructive_option() {
    for (name, program) in &*PROGRAMS {
        let lists = [&program.groups, &program.runners, &program.whole].into_iter();
        for subcommand in lists.chain(program.aliases.values()).flatten() {
            assert!(can_be_stored(&format!("{name} {subcommand}")), "{name} {subcommand}");
        }
        for options in &program.options {
            for subcommand in &options.of {
                for option in options.destructive.keys() {
                    let command = format!("{name} {subcommand} {option}");
                    assert!(can_be_stored(&command), "{command}");
                }
            }
        }
    }
}

#[test]
fn no_pattern_of_a_value_matches_an_empty_one() {
    let options = PROGRAMS.values().flat_map(|program| &program.options);
    for spelling in options.flat_map(|it| it.destructive_spellings()) {
        let pattern =
            if spelling.starts_with('-') { split_value(spelling).1 } else { Some(&spelling[..]) };
        assert!(!pattern.is_some_and(|pattern| is_match(pattern, "")), "{spelling}");
    }
}

#[test]
fn a_dry_run_counts_only_if_there_is_no_doubt_of_it() {
    for (line, expected) in [
        ("npm publish --dry-run", true),
        ("git push -n origin", true),
        ("gh repo delete --help", true),
        ("npm publish --dry-run --no-dry-run", false),
        ("npm publish --dry-run --dry-run=false", false),
        ("aws ec2 terminate-instances --dry-run --no-dry-run", false),
        ("gh pr comment 1 -b --help", false),
        ("npm run deploy --dry-run", false),
        ("git commit -n", false),
    ] {
        let words = Vec::from_iter(line.split(' ').map(str::to_owned));
        assert_eq!(asked(&words[0], &words[1..]).is_a_dry_run, expected, "{line}");
    }
}
