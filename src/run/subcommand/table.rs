//! The programs that have subcommands. `docs/recording.md` has this table in words.

use self::Depth::{ToOption, ToVerb, Words};

pub struct Program {
    pub name: &'static str,
    pub depth: Depth,
    /// The subcommands that have one word more than the depth, or than the one they start with.
    /// Commas stand between them.
    pub deeper: &'static str,
    /// First words that are the whole subcommand, whatever the depth.
    pub whole: &'static str,
    /// Options that can come before the subcommand, and take the next argument. Like each list below,
    /// it has spaces between its words.
    pub valued: &'static str,
    /// Those that take none.
    pub flags: &'static str,
    /// Those whose value is a package to run.
    pub packages: &'static str,
}

/// Where a subcommand ends.
#[derive(Clone, Copy)]
pub enum Depth {
    Words(usize),
    /// At one of the [`VERBS`], after which names follow.
    ToVerb,
    /// At the first option, since only options take names.
    ToOption,
}

/// An option that makes a command destructive, and is stored with it.
pub struct Destructive {
    pub command: &'static str,
    pub stored_as: &'static str,
    /// Its long spellings, each of which Git also takes shortened, and its short ones.
    pub spellings: &'static str,
    /// How an argument starts that has the same effect.
    pub argument_start: Option<char>,
}

const fn option(
    command: &'static str,
    stored_as: &'static str,
    spellings: &'static str,
) -> Destructive {
    Destructive { command, stored_as, spellings, argument_start: None }
}

pub const DESTRUCTIVE: &[Destructive] = &[
    Destructive {
        argument_start: Some('+'),
        ..option("git push", "--force", "--force --force-with-lease --mirror -f")
    },
    Destructive {
        argument_start: Some(':'),
        ..option("git push", "--delete", "--delete --prune --mirror -d")
    },
    option("git reset", "--hard", "--hard"),
    option("git clean", "--force", "--force -f"),
    option("git branch", "--delete", "--delete -d -D"),
    option("git branch", "--force", "--force -f -M -C"),
    option("git tag", "--delete", "--delete -d"),
    option("git tag", "--force", "--force -f"),
    option("git checkout", "--force", "--force -f -B"),
    option("git switch", "--force", "--force --discard-changes --force-create -f -C"),
    option("git update-ref", "--delete", "-d"),
    option("gh pr merge", "--admin", "--admin"),
    option("docker run", "--privileged", "--privileged"),
    option("docker container run", "--privileged", "--privileged"),
    option("docker exec", "--privileged", "--privileged"),
    option("podman run", "--privileged", "--privileged"),
    option("docker compose down", "--volumes", "--volumes -v"),
    option("kubectl delete", "--all", "--all --all-namespaces -A"),
    option("kubectl apply", "--prune", "--prune"),
    option("terraform apply", "-destroy", "-destroy --destroy"),
    option("aws s3 rm", "--recursive", "--recursive"),
    option("aws s3 rb", "--force", "--force"),
    option("aws s3 sync", "--delete", "--delete"),
];

/// These commands call an HTTP API, and are stored with the method unless that is GET.
pub const API_COMMANDS: [&str; 3] = ["az rest", "gh api", "glab api"];

/// What a command of `gcloud` ends in: one of these, alone or before a `-`.
pub const VERBS: &str = "abandon access activate add apply attach call cancel cat clone connect copy cp create decrypt delete \
    deploy describe destroy detach disable download drain du enable encrypt execute export get import install invoke list login logout \
    ls move mv patch pause print promote publish pull purge read recreate remove replace reset resize restart restore resume revoke rm \
    rollback rsync scp search set sign simulate snapshot ssh start stop submit suspend tail undelete unset update upgrade upload wait write";

pub const COMMON_FLAGS: &str = "-- --quiet --silent --verbose --debug --offline --yes --json";

const PLAIN: Program = Program {
    name: "",
    depth: Words(1),
    deeper: "",
    whole: "",
    valued: "",
    flags: "",
    packages: "",
};

pub const PROGRAMS: &[Program] = &[
    Program {
        name: "git",
        deeper: "bisect, lfs, notes, reflog, remote, stash, submodule, worktree",
        valued: "-C -c --git-dir --work-tree --namespace --config-env --attr-source \
                 --super-prefix --shallow-file",
        flags: "-p -P --paginate --bare --literal-pathspecs --glob-pathspecs \
                 --noglob-pathspecs --icase-pathspecs",
        ..PLAIN
    },
    Program {
        name: "gh",
        depth: Words(2),
        whole: "api browse",
        deeper: "repo autolink, repo deploy-key",
        valued: "-R --repo --hostname",
        ..PLAIN
    },
    Program { name: "glab", depth: Words(2), whole: "api", valued: "-R --repo", ..PLAIN },
    Program {
        name: "pip",
        valued: "--python --log --proxy --retries --timeout --exists-action --trusted-host \
                 --cert --client-cert --cache-dir --use-feature --use-deprecated \
                 --keyring-provider",
        flags: "-q -v --isolated --require-virtualenv --disable-pip-version-check",
        ..PLAIN
    },
    Program { name: "pipx", deeper: "run", packages: "--spec", flags: "-q -v --global", ..PLAIN },
    Program {
        name: "poetry",
        valued: "-C --directory -P --project",
        flags: "-q -v -n --ansi",
        ..PLAIN
    },
    Program {
        name: "uv",
        deeper: "pip, tool, tool run, python, cache, self, auth",
        packages: "--from",
        valued: "--directory --project --config-file --cache-dir --color --python -p --index \
                 --index-url -i --default-index --extra-index-url --allow-insecure-host",
        flags: "-q -v -n --native-tls --managed-python --preview",
        ..PLAIN
    },
    Program {
        name: "uvx",
        packages: "--from --with -w",
        valued: "--directory --project --config-file --cache-dir --color --python -p --index \
                 --index-url -i --default-index --extra-index-url --allow-insecure-host \
                 --with-requirements --with-editable --env-file -c --constraints",
        flags: "-q -v -n -U --isolated --native-tls --refresh --upgrade",
        ..PLAIN
    },
    Program {
        name: "npm",
        deeper: "run, run-script, exec, x, init, create, access, audit, cache, config, dist-tag, owner, token",
        packages: "--package",
        valued: "--prefix -C --registry --userconfig --cache --loglevel --workspace -w",
        flags: "-g -s -q -y -f -d --global --force --workspaces --ignore-scripts \
                 --prefer-offline",
        ..PLAIN
    },
    Program {
        name: "npx",
        valued: "--prefix -C --registry --userconfig --cache --loglevel --workspace -w",
        packages: "-p --package -c --call",
        flags: "-y -q -s --no --ignore-scripts --prefer-offline --prefer-online",
        ..PLAIN
    },
    Program {
        name: "pnpm",
        deeper: "run, run-script, exec, dlx, create, config",
        packages: "--package",
        valued: "-C --dir -F --filter --registry --loglevel --reporter",
        flags: "-r -g -w -s --recursive --global --workspace-root",
        ..PLAIN
    },
    Program {
        name: "yarn",
        deeper: "run, exec, dlx, create, config, npm, global",
        packages: "-p --package",
        valued: "workspace --cwd --registry --cache-folder",
        flags: "-s --non-interactive",
        ..PLAIN
    },
    Program {
        name: "bun",
        deeper: "run, x, create",
        valued: "--cwd -F --filter",
        flags: "-b --bun",
        ..PLAIN
    },
    Program { name: "bunx", flags: "-b --bun", packages: "-p --package", ..PLAIN },
    Program {
        name: "cargo",
        valued: "-C -Z --config --color --explain",
        flags: "-q -v --locked --frozen",
        ..PLAIN
    },
    Program { name: "go", deeper: "mod, work", valued: "-C", ..PLAIN },
    Program {
        name: "docker",
        deeper: "buildx, compose, config, container, context, image, network, node, plugin, secret, service, stack, swarm, system, volume",
        valued: "-H --host -c --context --config -l --log-level --tlscacert --tlscert --tlskey \
                 -f --file -p --project-name --profile --env-file --project-directory",
        flags: "-D --tls --tlsverify",
        ..PLAIN
    },
    Program {
        name: "podman",
        deeper: "buildx, compose, config, container, context, image, network, node, plugin, secret, service, stack, swarm, system, volume, pod, machine",
        valued: "-c --connection --url --root --runroot --log-level -f --file",
        flags: "-r --remote",
        ..PLAIN
    },
    Program {
        name: "kubectl",
        deeper: "auth, certificate, config, rollout, set",
        valued: "-n --namespace --context --kubeconfig --cluster --user --token -s --server \
                 --as --as-group --request-timeout -v --cache-dir --certificate-authority \
                 --client-certificate --client-key",
        flags: "--insecure-skip-tls-verify --warnings-as-errors --match-server-version --disable-compression",
        ..PLAIN
    },
    Program {
        name: "helm",
        deeper: "plugin, registry, repo",
        valued: "-n --namespace --kube-context --kubeconfig --kube-token --kube-apiserver",
        ..PLAIN
    },
    Program { name: "terraform", deeper: "state, workspace", ..PLAIN },
    Program {
        name: "aws",
        depth: Words(2),
        valued: "--profile --region --output --endpoint-url --query --color --ca-bundle \
                 --cli-read-timeout --cli-connect-timeout --cli-binary-format",
        flags: "--cli-auto-prompt",
        ..PLAIN
    },
    Program {
        name: "gcloud",
        depth: ToVerb,
        whole: "help info init version",
        valued: "--project --account --configuration --format --verbosity --billing-project \
                 --impersonate-service-account",
        flags: "-q --log-http",
        ..PLAIN
    },
    Program {
        name: "az",
        depth: ToOption,
        valued: "--subscription -o --output --query",
        flags: "--only-show-errors",
        ..PLAIN
    },
    Program { name: "apt", valued: "-o -c -t", flags: "-y -q", ..PLAIN },
    Program { name: "apt-get", valued: "-o -c -t", flags: "-y -q", ..PLAIN },
    Program {
        name: "systemctl",
        valued: "-H --host -M --machine -t --type",
        flags: "-q --user --system --now",
        ..PLAIN
    },
];
