//! A test run leaves the user's files as it found them. Each test touches only folders that it made.

mod before;
mod journal;
mod left;
mod others;
mod properties;
mod repository;

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::support::*;

/// `agent LINE [FLAGS]` makes a test run of a shell line. In that line, `pause` hands over to the
/// `meanwhile LINE` that follows the run's start in the background.
const PRELUDE: &str = r#"
    export ROOT=$PWD HOME=$PWD/home; cd work
    agent() {
        local pause='pause() { echo > "$ROOT/paused"; read -rt 60 <> "$ROOT/resumed"; }'
        assay-diff record --config "$ROOT/work/assay-diff.toml" --scenario s -o "$ROOT/run.tgz" "${@:2}" -- bash -ec "$pause; $1"
    }
    meanwhile() { read -rt 60 <> "$ROOT/paused"; eval "$1"; echo > "$ROOT/resumed"; }
"#;

const CASSETTE: &str =
    r#"{"schema": "assay_diff.cassette.v1", "conversations": [{"turns": [{"text": "Hi"}]}]}"#;

/// A work dir with a scenario, and a home, of a user who is not root.
struct Laptop(Sandbox);

impl std::ops::Deref for Laptop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Laptop {
    fn with(set_up: &str) -> Self {
        let laptop = Self(Sandbox::new());
        laptop.remove(".git").write("work/assay-diff.toml", "[scenario.s]\n");
        laptop.shell("mkdir home; mkfifo paused resumed").exits(0);
        laptop.sh(set_up).exits(0);
        laptop
    }

    fn sh(&self, script: &str) -> Ran {
        self.user_shell(&[PRELUDE, script].concat())
    }

    /// The same, where a signal can reach nothing else.
    fn isolated(&self, script: &str) -> Ran {
        self.isolated_shell(&[PRELUDE, script].concat())
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::of(&["work", "home"].map(|name| self.path(name)))
    }

    /// Runs a script that must succeed, and must leave everything as it was.
    #[track_caller]
    fn unchanged_by(&self, script: &str) -> Ran {
        let before = self.snapshot();
        let ran = self.sh(script).exits(0);
        before.assert_same(&self.snapshot(), &ran.stderr);
        assert!(!ran.stderr.contains("not-undone"), "{}", ran.stderr);
        ran
    }

    /// Returns each file that the journals have in this drawer, as its path and its text.
    fn in_journal(&self, drawer: &str) -> Vec<String> {
        let all = Snapshot::of(&[self.state.path().to_owned()]).0;
        let start = format!("/{drawer}{}/", self.root.display());
        let files = all.into_iter().filter_map(|(path, file)| {
            let name = path.to_str()?.split_once(&start)?.1.to_owned();
            Some(format!("{name}: {}", file.contents?.trim_end()))
        });
        files.collect()
    }

    fn gaps(&self) -> Vec<String> {
        self.run("gate run.tgz run.tgz").listed("gaps")
    }
}

#[derive(Debug, PartialEq)]
struct File {
    mode: String,
    owner: (u32, u32),
    modified: (i64, i64),
    contents: Option<String>,
    link_text: Option<PathBuf>,
    note: Option<Vec<u8>>,
    /// The first path that is a hard link to it.
    first_name: PathBuf,
}

struct Snapshot(BTreeMap<PathBuf, File>);

impl Snapshot {
    fn of(folders: &[PathBuf]) -> Self {
        let (mut snapshot, mut first_names) = (Self(BTreeMap::new()), BTreeMap::new());
        folders.iter().for_each(|folder| snapshot.add(folder, &mut first_names));
        snapshot
    }

    fn add(&mut self, path: &Path, first_names: &mut BTreeMap<(u64, u64), PathBuf>) {
        let found = path.symlink_metadata().unwrap();
        let set_mode = |mode| {
            if !found.is_symlink() {
                fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
            }
        };
        set_mode(0o700);
        let mut note = [0; 64];
        let length = rustix::fs::lgetxattr(path, "user.note", &mut note[..]).ok();
        let file = File {
            mode: format!("{:o}", found.mode()),
            owner: (found.uid(), found.gid()),
            modified: (found.mtime(), found.mtime_nsec()),
            contents: found
                .is_file()
                .then(|| fs::read(path).unwrap().into_iter().map(char::from).collect()),
            link_text: path.read_link().ok(),
            note: length.map(|length| note[..length].to_vec()),
            first_name: first_names
                .entry((found.dev(), found.ino()))
                .or_insert(path.to_owned())
                .clone(),
        };
        self.0.insert(path.to_owned(), file);
        if found.is_dir() {
            let mut entries = Vec::from_iter(path.read_dir().unwrap().map(|it| it.unwrap().path()));
            entries.sort();
            entries.iter().for_each(|entry| self.add(entry, first_names));
        }
        set_mode(found.mode());
    }

    fn without(mut self, part: &str) -> Self {
        self.0.retain(|path, _| !path.to_string_lossy().contains(part));
        self
    }

    fn has_text(&self, text: &str) -> bool {
        self.0.values().flat_map(|file| &file.contents).any(|contents| contents.contains(text))
    }

    #[track_caller]
    fn assert_same(&self, after: &Self, context: &str) {
        for path in self.0.keys().chain(after.0.keys()) {
            assert_eq!(self.0.get(path), after.0.get(path), "{path:?}\n{context}");
        }
    }
}

#[test]
fn a_run_is_undone_however_it_ends_and_its_versions_are_kept() {
    let laptop = Laptop::with("echo mine > a; echo gone > b");
    let work = "echo edited > a; rm b; mkdir -p new/er; echo made > new/er/c";
    laptop
        .unchanged_by(&format!("agent '{work}'"))
        .says(&["undid 5 changes. The run's own versions are in"]);
    assert_eq!(laptop.in_journal("changed"), ["work/a: edited"]);
    assert_eq!(laptop.in_journal("made"), ["work/new/er/c: made"]);
    laptop.unchanged_by(&format!("agent '{work}; exit 7' || test $? = 7"));
    laptop.unchanged_by(&format!("agent '{work}; sleep 60' --timeout 500ms || test $? = 124"));
    laptop.unchanged_by(&format!("agent '{work}; (sleep 0.2; echo late > a) &'"));
    let quiet = laptop.unchanged_by("agent 'cat a; : >> a; echo > /dev/null'");
    assert_eq!((&*quiet.stdout, &*quiet.stderr), ("mine\n", ""));
}

#[test]
fn a_file_that_was_written_in_place_keeps_its_inode_even_if_its_size_and_time_were_kept() {
    let laptop = Laptop::with("echo mine > a; ln a ~/same");
    let inode = || laptop.path("work/a").metadata().unwrap().ino();
    let before = inode();
    laptop.unchanged_by("agent 'touch -r a ~/time; echo evil > a; touch -r ~/time a'");
    laptop.unchanged_by("agent 'echo more >> a; mv a b; rm b; chmod 600 ~/same'");
    assert_eq!(inode(), before);
}

#[test]
fn all_of_a_removed_home_comes_back_though_the_journal_is_in_it() {
    let laptop = Laptop::with(
        "unset XDG_STATE_HOME; cd; mkdir -p Documents/taxes .ssh .cache/pip .local/state/assay-diff empty
         chmod 700 .ssh .local/state/assay-diff; echo key > .ssh/id; chmod 400 .ssh/id; echo 1 > Documents/taxes/2026
         echo wheel > .cache/pip/x; ln -s Documents docs; ln .ssh/id backup; mkfifo pipe; touch -d 2001-02-03 Documents",
    );
    let before = laptop.snapshot().without(".local/state");
    let ran = laptop.sh("unset XDG_STATE_HOME; agent 'rm -rf ~ || ls -A ~'").exits(0);
    assert_eq!(ran.stdout, ".local\n");
    before.assert_same(&laptop.snapshot().without(".local/state"), &ran.stderr);
    assert_eq!(laptop.gaps(), [""; 0]);
}

#[test]
fn a_run_with_neither_scenario_nor_cassette_is_real_work() {
    let laptop = Laptop::with("");
    laptop.sh("assay-diff record -o ../run.tgz -- touch made").exits(0);
    assert!(laptop.path("work/made").exists());
    assert_eq!(laptop.state.path().read_dir().unwrap().count(), 0);
    laptop.write("c.json", CASSETTE);
    laptop.unchanged_by(
        "assay-diff record -o ../run.tgz --relay OPENAI_BASE_URL --cassette ../c.json -- rm made",
    );
}

#[test]
#[ignore = "needs bubblewrap and user namespaces"]
fn a_change_inside_a_sandbox_is_undone_where_it_really_is() {
    let laptop = Laptop::with("echo mine > a; mkdir d; echo kept > d/b; echo home > ~/h");
    let sandbox = "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /var --bind $PWD /var/project \
        --bind ~/h /var/single --tmpfs /var/project/masked --chdir /var/project";
    let work =
        "echo x > a; mv d e; rm e/b; echo y > /var/single; touch new masked/own /var/own; ls";
    let ran = laptop.unchanged_by(&format!("agent '{sandbox} sh -ec \"{work}\"'"));
    assert_eq!(ran.stdout, "a\nassay-diff.toml\ne\nmasked\nnew\n");
    assert_eq!(laptop.gaps(), [""; 0]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_run_on_an_overlay_as_in_a_container_is_undone() {
    let laptop = Laptop::with(
        "mkdir -p ../lower/d/e ../upper ../scratch; cd ../lower; echo 1 > a; echo 2 > b; echo 3 > d/e/c; echo 4 > m",
    );
    let script = r#"
        cp assay-diff.toml ../lower; cd ..
        mount -t overlay -o userxattr,lowerdir=lower,upperdir=upper,workdir=scratch none work; cd work
        list() { find . -mindepth 1 -path './.assay-diff-*' -prune -o -printf '%p %m %T@\n' | sort; cat a b m d/e/c; }
        list > ../before
        agent 'echo x >> a; rm b; chmod 600 m; mv m n; mv d f; echo y > f/e/c; mkdir new'
        list | diff ../before -"#;
    laptop.write("script", [PRELUDE, script].concat());
    let ran = laptop.user_shell("unshare -Urm bash -eu script").exits(0).says(&["undid"]);
    assert!(!ran.stderr.contains("not-undone"), "{}", ran.stderr);
}

#[test]
fn a_command_goes_on_after_its_own_folder_was_removed() {
    let laptop = Laptop::with("echo mine > a; rm assay-diff.toml");
    laptop.sh("assay-diff init --scenario wipe --record -- sh -c 'rm -r \"$PWD\"'").exits(0);
    assert_eq!(laptop.sh("ls").stdout, "a\nassay-diff.toml\nassay-diff.wipe.lock\n");
}
