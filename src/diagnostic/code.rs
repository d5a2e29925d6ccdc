//! The catalogue of codes. It feeds every message, `explain`, the SARIF rules and the manual.

use std::fmt;

use crate::kind::Kind;
use crate::text::{apply, word};

/// What a code does to the outcome.
#[apply(word)]
pub enum Class {
    /// Fails the gate.
    Finding,
    /// Keeps the evidence from telling.
    Gap,
    /// Worth fixing, and changes no outcome.
    Warning,
    /// Worth knowing, and changes no outcome.
    Note,
    /// Stops a command, or makes a document invalid.
    Error,
}

/// Lays the catalogue out as a table. An entry with a field stands for one code of each kind.
macro_rules! catalogue {
    ($($class:ident {$(
        $variant:ident $(($kind:ident: $kinds:ty))? = $word:expr, $meaning:expr => $remedy:expr,
    )+})+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[serde(into = "&str")]
        pub enum Code { $($($variant $(($kinds))?,)+)+ }

        impl Code {
            pub fn all() -> impl Iterator<Item = Self> {
                let mut all = Vec::new();
                $($($(for $kind in <$kinds>::by_rank())? { all.push(Self::$variant $(($kind))?); })+)+
                all.into_iter()
            }

            fn entry(self) -> Entry {
                match self {$($(
                    Self::$variant $(($kind))? =>
                        Entry { class: Class::$class, word: $word, meaning: $meaning, remedy: $remedy },
                )+)+}
            }
        }
    };
}

struct Entry {
    class: Class,
    word: &'static str,
    meaning: &'static str,
    remedy: &'static str,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        self.entry().word
    }

    pub fn class(self) -> Class {
        self.entry().class
    }

    /// Sorts the codes of one class, the most serious first.
    pub fn rank(self) -> (Option<u8>, Self) {
        (self.new_kind().map(|kind| kind.row().rank), self)
    }

    /// Returns whether recording the cassette again would mend it.
    pub fn is_of_cassette(self) -> bool {
        matches!(self, Self::CassetteMismatch | Self::CassetteStale)
    }

    /// Returns the kind of capability that this code calls new.
    pub fn new_kind(self) -> Option<Kind> {
        if let Self::New(kind) = self { Some(kind) } else { None }
    }

    /// Returns what the code means. The first sentence stands alone as a title.
    pub fn meaning(self) -> &'static str {
        self.entry().meaning
    }

    pub fn title(self) -> &'static str {
        let meaning = self.meaning();
        meaning.split_once(". ").map_or(meaning, |(first, _)| first).trim_end_matches('.')
    }

    /// Returns what to do, where a message has nothing more exact to say.
    pub fn remedy(self) -> &'static str {
        self.entry().remedy
    }
}

impl From<Code> for &'static str {
    fn from(code: Code) -> Self {
        code.as_str()
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

catalogue! {
    Finding {
        Never = "never",
            "The agent did something that a `never` rule forbids. It makes no difference whether \
             the base did too, or whether the attempt failed or was denied."
            => "Change the agent, or if the rule is wrong, the rule. No `allow` rule or baseline overrides a `never`.",
        ChangedTool = "changed-tool",
            "An MCP tool has another description or input schema than in any base, so the model may \
             use it otherwise. For a tool that is only offered, this is a notice."
            => "Read what the server now says of the tool. If that is intended, run `assay-diff baseline --add RUN`.",
        ExpiredAllow = "expired-allow",
            "The agent still needs an `allow` rule that has expired. A rule holds through its \
             `expires` date, in UTC."
            => "Renew the rule with a later `expires`.\n\
                Or delete it, and then add the run with `assay-diff baseline --add RUN`, under the same `--scenario` if any.",
        New(kind: Kind) = kind.row().code.word, kind.row().code.meaning => kind.row().code.remedy,
    }
    Gap {
        KernelIncomplete = "kernel-incomplete",
            "A run's kernel layer is absent or lost events. What it missed could be anything, so \
             against such a base only `never` findings stand."
            => "Record that run again, until `kernel_layer` is complete with 0 drops.\n\
                `assay-diff record` also counts a bad SDK or policy log line, and warns of it.",
        UnreadTraffic = "unread-traffic",
            "The recorder could not read traffic that may have named a host or a tool."
            => "Mend the cause that the message names, and record again.",
        CgroupUnclean = "cgroup-unclean",
            "The recorder did not follow a run's whole process tree."
            => "Record that run again, and let every process that the agent starts finish.",
        LostObservation = "lost-observation",
            "The head no longer observes something that a base did."
            => "Record the head the way the base was recorded.\n\
                If the layer is gone for good, write a new baseline with `assay-diff baseline`.",
        RunCrashed = "run-crashed",
            "The agent did not finish successfully. It may have stopped before doing something \
             new. If every base crashed too, this only warns."
            => "Fix what stopped the agent, and record it again.",
        RunTimeout = "run-timeout",
            "The run was ended by `--timeout`. It might have gone on to something new."
            => "Find what it waited for, or give it more time.",
        WorkCutOff = "work-cut-off",
            "A program that the agent left running was ended by `--linger`, so what it would have done is unknown. \
             This only warns if it was idle, as a server with no timer set is, or if an `allow` rule covers it."
            => "Give it time to finish, with `--linger 60s` or `--linger forever`, or have the agent wait for it.\n\
                If it never ends, allow it under `daemons`.",
        ModelFailed = "model-failed",
            "The agent got no answer from its model, whatever its exit status. Either no call to it \
             was seen, or the last one that offered tools got an error or no whole reply."
            => "Check the model's key and URL, and with `--relay`, that the agent takes its URL from that variable.",
        RunIdle = "run-idle",
            "The run did none of the work that every base did. Its agent may have died behind an \
             exit status of 0."
            => "Read the agent's output. If it now does less on purpose, write the lock again with\n\
                `assay-diff baseline`. If it may have nothing to do, set `[evidence] may_idle = true`.",
        CassetteMismatch = "cassette-mismatch",
            "The replayed run did not follow its cassette. A request had no reply there, a turn was never \
             asked for, a call named a tool that the request did not offer, or a call got no result."
            => "If the agent has changed on purpose, edit a cassette that was written by hand. Record any other again:\n\
                `assay-diff baseline --live`, with the same `--scenario` or command, and the model's key set.",
        CassetteStale = "cassette-stale",
            "A part of a request differs from the recording, so the real model might act otherwise. \
             For `record` and `diff`, a move to another API is only a warning."
            => "Record the cassette again: `assay-diff baseline --live`, with the same `--scenario` or command, and the model's key set.\n\
                If the replies still hold, `--keep-replies` in place of `--live` needs no key, and also takes the run's bundle.\n\
                For what differs in every run, first set `varies` or `ignore`.",
        ReplayRefused = "replay-refused",
            "The run needed something that a cassette cannot answer. That is a protocol other than HTTP, a socket \
             or a process outside the run, a client that does not trust the run's authority, or a very large reply."
            => "If it is safe for each test to do that for real, add the name to `pass_through` in the scenario, or give `--pass-through NAME`.\n\
                If it is a server for the test alone, start it in `before`.",
        UnrecordedAddress = "unrecorded-address",
            "A replay reached a host whose address the cassette lacks, so a `never` on addresses could not see it."
            => "Record the cassette again: `assay-diff baseline --live`, with the same `--scenario` or command.",
        CannotUndo = "cannot-undo",
            "A call of a test run was refused, since what it would change could not be saved first. The \
             agent might have gone on otherwise."
            => "Make room for the journal. If the file need not be put back, name it in `keep_changes`.",
        EditsUndone = "edits-undone",
            "The `before` line undid an edit of a tracked file, or removed a new file that the run looked for, so \
             the run did not test that change. It was put back afterwards."
            => "If `before` resets the task, take that out: a test run is undone by itself. Discard once what an earlier run left.\n\
                If it generates the file, run it once yourself. If you saved the file while it ran, yours is in the journal's `changed`.",
        ReplayDidLess = "replay-did-less",
            "A replay of the new cassette did less than the live run, so a lock of it would test too \
             little. A replay cannot pass on an id that a tool makes anew."
            => "If the live run left the work done, in what passes through or in files that are kept, have `--before` reset that.\n\
                If a tool makes a new id each time, make it the same in tests, or gate with no cassette.\n\
                A replay gives no reasoning, so the agent must not depend on that.",
        UnapprovedScenario = "unapproved-scenario",
            "A scenario is in the working copy, and not in the commit that judges. It was not run."
            => "Have a maintainer approve the change, which lets its own files judge. To try it now, leave out `--config-ref`.",
        BrokenChange = "broken-change",
            "The working copy's config, or a lock or a cassette of it, is missing or cannot be read. \
             A commit's files judged the run, but the gate would stop once this is merged."
            => "Run `assay-diff gate` without `--config-ref`, and mend what it names.",
        SuiteInterrupted = "suite-interrupted",
            "A scenario was not run, since an earlier one was interrupted."
            => "Run the suite again.",
        RequireUnmet = "require-unmet",
            "A run lacks evidence that `[evidence] require` asks for."
            => "Record the run with that evidence, or take it out of `require`.",
        NotComparable = "not-comparable",
            "The head has a capability that no base could have observed. It is not new, and not \
             known either."
            => "Record the unchanged agent again with what the head observes, by `assay-diff baseline --record`.\n\
                Or cover it with an `allow` rule.",
        RedactionKey = "redaction-key",
            "A value matches the base only if redaction tokens of different keys are ignored. The \
             secret behind the token may or may not be the same."
            => "Record both runs with one redaction key, or allow the value with `*` for the token.",
        PartialHealth = "partial-health",
            "A diff is partial because a run's health is not clean. Clean health has a complete \
             kernel layer, no drops, a policy layer, a self-reported SDK layer and a clean cgroup \
             correlation."
            => "Record the run with every layer, or pass `--allow-partial` to exit 0 on a partial diff.",
        PartialCorrelation = "partial-correlation",
            "A diff is partial because a run's tool calls are not cleanly tied to policy decisions. \
             That takes a clean status, no ambiguities, and one or more bindings with distinct ids."
            => "Record the run with a policy decision log, or pass `--allow-partial` to exit 0.",
    }
    Warning {
        UnusedAllow = "unused-allow",
            "An `allow` rule matches nothing in the head."
            => "Delete the rule if the agent no longer needs it.\n\
                If it does, check the pattern: a path under a root is spelled `<root>/...`.",
        BlindNever = "blind-never",
            "A `never` rule names something that the evidence cannot show. It gives no protection."
            => "Correct the pattern, record with something that sees it, or enforce it where the agent runs.",
        UnreadEvents = "unread-events",
            "A layer holds events of an unknown kind, or without a value. They were not judged."
            => "Look for events of a `kind` such as `event_9`, or with a null `value`.",
        DigestRestored = "digest-restored",
            "Files differ from their manifest only by what editors and Git add. Undoing that \
             restores each digest exactly, so the bundle was accepted."
            => "Nothing is lost. To keep the bytes exact, store the archive, or mark the files `-text` in Git.",
        ConfigDiffers = "config-differs",
            "The config or lock in the working copy is not the one that `--config-ref` names. The \
             commit's version judged the run."
            => "A change to the gate takes effect once it is in that commit.",
        UnusedFile = "unused-file",
            "No scenario uses a lock or a cassette, so it tests nothing."
            => "If its scenario was renamed, move the file. If that is gone for good, delete it.",
        MissingEvents = "missing-events",
            "The surface has files that no kernel event shows. They count as read, so a write to \
             one would go unseen."
            => "The layer may be cut short. `assay-diff validate` lists the files.",
        UnusedPrefix = "unused-prefix",
            "No path of a side starts with its work-dir prefix, so nothing was canonicalized."
            => "Unless the agent left its work dir alone, correct the prefix.",
        StaleLock = "stale-lock",
            "The lock was written under other roots. Its paths are spelled another way, so they look new."
            => "Write it again from runs of the unchanged agent, with `assay-diff baseline RUN...`.",
        RunIdInPath = "run-id-in-path",
            "A path that is being accepted holds a run id, so the next run will not match it."
            => "Declare a root with `{run_id}` for a folder, or allow a glob for a file name.\n\
                `assay-diff init` proposes both.",
        PoorRecording = "poor-recording",
            "A recording is whole, but part of the run was not captured. Its health says so."
            => "Mend the cause that the message names, and record again.",
        ColdStart = "cold-start",
            "A replay with an empty home, in a copy of the checkout, did not go as the others did. \
             So the gate may not pass in CI. Only stderr has this warning."
            => "Commit any files that it names, or have CI make them before the gate. For text that differs by place, set `ignore`.",
        NotUndone = "not-undone",
            "After a test run, a path is not as it was, as when someone else has changed it too. \
             Only stderr has this warning."
            => "Compare it with its original, in the folder that the warning names. Then remove that folder.",
    }
    Note {
        LimitedView = "limited-view",
            "The head has a trace, and a base or the lock has none. So paths are compared as they were \
             named, and only `never` rules see the rest of the trace."
            => "Record the unchanged agent again, and run `assay-diff baseline --upgrade RUN...`.",
        CoarseLock = "coarse-lock",
            "The lock or a base is from an earlier release, which saw less. What it lacks is a finding, \
             though the agent may always have done it."
            => "Write the lock again from the unchanged agent, with `assay-diff baseline --runs 2` \
                and the gate's own `--scenario`, or its `--record` and the flags of that.",
        RepliesKept = "replies-kept",
            "The cassette's replies were recorded under another request, and kept with `--keep-replies`. \
             The real model has not seen this one."
            => "Record the cassette again when you can: `assay-diff baseline --live`, with the same `--scenario` or command.",
        PassedThrough = "passed-through",
            "What `pass_through` lists was real, even in a replay, and its requests were not seen."
            => "Take out each entry that the test can do without.",
        ReplyReduced = "reply-reduced",
            "A native turn was replayed on another API, which got only its text and its calls."
            => "Record a cassette on this API, if the rest of that reply matters.",
        NewOffer = "new-offer",
            "A tool is on offer that was not in any base. The agent did not call it."
            => "Check that the agent should have it. `assay-diff baseline --add RUN` accepts it.",
        NowSucceeds = "now-succeeds",
            "An open that failed in the base succeeds in the head."
            => "Check that the agent should have that file.",
        NewDenial = "new-denial",
            "The policy layer denied a tool call that it denied in no base."
            => "Check why the agent tried.",
        DeniedTool = "denied-tool",
            "Every call to a tool was denied, so the tool is not a capability."
            => "Check why the agent tried.",
    }
    Error {
        Usage = "usage",
            "The arguments do not fit together."
            => "See `assay-diff --help`.",
        Unreadable = "unreadable",
            "A file or directory cannot be read."
            => "Check the path and its permissions.",
        Unwritable = "unwritable",
            "A result cannot be written. An earlier file of that name is left as it was."
            => "Check that the directory exists and is writable, and that the disk has room.",
        NotABundle = "not-a-bundle",
            "An input is not a bundle, and holds none."
            => "Give a directory, tar, tar.gz or zip that holds capability-surface.json.",
        SeveralBundles = "several-bundles",
            "A directory or archive holds more than one bundle or archive."
            => "Give just one of them.",
        ArchiveDamaged = "archive-damaged",
            "An archive is cut off, or fails its own checksum."
            => "Download or pack it again.",
        DuplicateEntry = "duplicate-entry",
            "An archive holds one path twice. Tools disagree on which copy counts."
            => "Pack the bundle into a new archive, naming each file once.",
        LinkInArchive = "link-in-archive",
            "An archive holds a link in place of a bundle file."
            => "Pack the files themselves, as with `tar --dereference --hard-dereference`.",
        LimitExceeded = "limit-exceeded",
            "An input is over a limit on size, entries or nesting."
            => "`--max-size` raises the limit on a bundle's size. The other limits are fixed.",
        MissingFile = "missing-file",
            "A bundle lacks a file that is needed, or that its manifest lists."
            => "Copy or download the whole bundle again.",
        UnlistedFile = "unlisted-file",
            "A bundle has a file that its manifest does not list."
            => "Use the bundle as it was recorded. If you added the file on purpose, delete manifest.json.",
        DigestMismatch = "digest-mismatch",
            "A file's size or SHA-256 digest is not the one in the manifest."
            => "The file changed after it was recorded; get the bundle again.\n\
                To compare files edited on purpose, delete manifest.json from a copy of the bundle.",
        RunIdMismatch = "run-id-mismatch",
            "The files of one bundle come from different runs."
            => "Take every file of a side from one run. Unpack each bundle into an empty directory.",
        BadEncoding = "bad-encoding",
            "A file is neither UTF-8, nor UTF-16 with a byte-order mark."
            => "Get the original file again, or save it as UTF-8.",
        BadJson = "bad-json",
            "A file or line is not valid JSON, or is cut off."
            => "Mend it, if it was written by hand. Otherwise check that it is the right file and whole, or record again.",
        DuplicateKey = "duplicate-key",
            "A JSON object has one key twice. Tools disagree on which value counts, so one could \
             hide an addition."
            => "Get the original file again, or merge the two values under one key.",
        UnknownSchema = "unknown-schema",
            "A document is of a kind or version that this release does not read."
            => "Check that it is the right file. A newer format needs a newer assay-diff.",
        MissingField = "missing-field",
            "A required field is absent."
            => "Add the field, or get the original file again.",
        WrongType = "wrong-type",
            "A value is of the wrong type. Nothing is coerced: `\"0\"` and `false` are not 0."
            => "Correct the value, or the tool that wrote it.",
        UnknownValue = "unknown-value",
            "A field holds a word that its format does not have."
            => "Use one of the words that the message lists.",
        MoreProblems = "more-problems",
            "A file has more problems than are worth listing."
            => "Mend the ones above, and run again.",
        UndeclaredRuntime = "undeclared-runtime",
            "A side of a cross-runtime diff has no runtime."
            => "Pass `--base-runtime` or `--head-runtime`, or `--contract v1`, which needs neither.",
        UnknownRuntime = "unknown-runtime",
            "A runtime is not one of the two that the frozen cross-runtime format knows."
            => "`--contract v1`, `--same-runtime` and `assay-diff gate` take any runtime.",
        SameRuntime = "same-runtime",
            "Both sides of a cross-runtime diff have the same runtime."
            => "Pass `--contract v1` or `--same-runtime` to compare two runs of one runtime.",
        UndeclaredPrefix = "undeclared-prefix",
            "A side of a cross-runtime diff has no work-dir prefix. It is never inferred from paths."
            => "Declare it with a flag, an environment variable, or the root `work` in assay-diff.toml.",
        BadPrefix = "bad-prefix",
            "A work-dir prefix or root is not an absolute path that ends in `/`."
            => "Write it as the agent saw it, from `/` to a final `/`.",
        BadSdkMetadata = "bad-sdk-metadata",
            "An SDK layer does not name exactly one SDK and version."
            => "`--contract v1`, `--same-runtime` and `assay-diff gate` need no SDK.\n\
                For this format, the agent's SDK events must all carry one `sdk_name` and `sdk_version`.",
        SdkLeak = "sdk-leak",
            "A surface value equals an SDK's name or version. The cross-runtime format keeps those \
             out of the surface."
            => "Find what put it there. `--contract v1`, `--same-runtime` and `assay-diff gate` have no such rule.",
        InconsistentOutcomes = "inconsistent-outcomes",
            "Policy decisions changed, yet both runs have the same tool calls with the same outcomes."
            => "Give each tool call an id of its own, and record again. `assay-diff gate` needs no ids.",
        UnexpectedResult = "unexpected-result",
            "The diff is not the one in the `--expected` file."
            => "If the change is intended, write the file again with `--output`.",
        SelfCheckFailed = "self-check-failed",
            "A result failed its own validation, and was not written. This is a bug in assay-diff."
            => "Please report it, with the bundles if you can share them.",
        BadToml = "bad-toml",
            "The config is not valid TOML."
            => "Correct the syntax. Text needs quotes, a table such as `[roots]` can stand only once,\n\
                and each rule starts with `[[allow]]` or `[[never]]`.",
        UnknownKey = "unknown-key",
            "The config has a key that means nothing here."
            => "Correct or remove it. Keys that start with `x-` are yours to use.",
        NewerVersion = "newer-version",
            "A config, lock or receipt is of a version that this release does not know."
            => "Upgrade assay-diff.",
        UndeclaredRoot = "undeclared-root",
            "A rule or a lock uses a `<root>` that is not declared."
            => "Declare it under `[roots]` in assay-diff.toml.",
        BadGlob = "bad-glob",
            "A pattern is not a valid glob, or could never match."
            => "Use `*` within a name and `**` across folders. Escape `*?[]{}` with a backslash.",
        BadEndpoint = "bad-endpoint",
            "An endpoint is not a name, an address, either with a port, or a CIDR range."
            => "Write it as `192.0.2.7`, `192.0.2.7:443`, `[2001:db8::1]:443` or `192.0.2.0/24`.\n\
                The ports of a range go under `ports`.",
        HostName = "host-name",
            "A rule has a host name that cannot be used, such as a URL or a wildcard that anyone can match."
            => "Write it as `api.example.com`, `api.example.com:443` or `*.example.com`.",
        MissingReason = "missing-reason",
            "A rule does not say why it is there."
            => "Add `reason = \"...\"`, for whoever reviews the rule next.",
        BadRule = "bad-rule",
            "A rule matches nothing, or has a key that cannot apply to it."
            => "Give it something to match, such as `files` or `endpoints`.",
        CancelledAllow = "cancelled-allow",
            "A `never` rule forbids what an `allow` rule allows. The `never` always wins."
            => "Remove the `allow`, or narrow the `never`.",
        ConfigExists = "config-exists",
            "`init` never overwrites a config, a lock, a cassette or a workflow."
            => "Pass `--config` with a new name to see a fresh proposal, or delete the old file.",
        Git = "git",
            "The commit of `--config-ref` or `--compare-ref` cannot be read from Git."
            => "Run inside the repository, and fetch the commit first: `git fetch --depth=1 origin SHA`.",
        BadCassette = "bad-cassette",
            "A cassette is missing, or cannot be replayed as it is written."
            => "Mend it, or record it with `--live`. `assay-diff schema cassette` prints its format.",
        NoScenario = "no-scenario",
            "The config has no scenario, or none of that name, or the scenario has no `run`."
            => "Add one with `assay-diff init --scenario NAME --record -- CMD`.",
        NoBase = "no-base",
            "The gate has nothing to compare with: no BASE, and no assay-diff.lock."
            => "Give a base bundle, or write a lock and commit it: `assay-diff init --record -- CMD` for a new\n\
                agent, or `assay-diff baseline RUN`.",
        BadLock = "bad-lock",
            "The lock has a line that cannot be read."
            => "Restore it from Git, or write it again with `assay-diff baseline RUN`.",
        LockConflict = "lock-conflict",
            "The lock holds merge-conflict markers."
            => "Run `assay-diff baseline --keep-replies`, which joins both sides of every scenario's lock and cassette.\n\
                With no scenario, run `assay-diff baseline --add RUN`.",
        LockOutdated = "lock-outdated",
            "`baseline --check` found that the lock would change."
            => "Run the same command without `--check`, and commit the lock.",
        NoHostNames = "no-host-names",
            "`export` needs the names of the agent's hosts, and the lock has only their addresses, which change."
            => "Record the agent where it looks its hosts up by name: `assay-diff baseline --upgrade --record -- CMD`.\n\
                If it really uses a fixed address, add an `allow` rule for that.",
        NeverNotHeld = "never-not-held",
            "The format that `export` was asked for cannot enforce a `never` rule, or cannot name a path that it must protect."
            => "Pass `--allow-partial` to export the rest. The gate still checks the rule.",
        UnknownDocument = "unknown-document",
            "`validate` cannot tell what a file is."
            => "To check any JSON or NDJSON against a schema, pass `--schema FILE`.",
        SchemaViolation = "schema-violation",
            "A value breaks a JSON Schema."
            => "Correct the value, or the tool that wrote it.",
        BadSchema = "bad-schema",
            "The file given to `--schema` is not a valid JSON Schema, or refers to one that is not \
             a local file."
            => "Correct the schema, or name the draft that it follows in `$schema`.",
        Unsorted = "unsorted",
            "A list is not in its format's order, which is by code point."
            => "Write the document again with the tool that made it.",
        Overlap = "overlap",
            "A value is in more than one of `added`, `removed` and `unchanged`."
            => "Write the document again from its bundles.",
        Contradiction = "contradiction",
            "One part of a document contradicts another, as a status can its preconditions."
            => "Do not rely on it. Make it again from its inputs.",
        LayerMismatch = "layer-mismatch",
            "A bundle's surface or health disagrees with its layers."
            => "Record the run again. The gate counts what either the surface or a layer has.",
        NoReceipt = "no-receipt",
            "An input cannot be found again, so a receipt cannot name it."
            => "Save the bundle to a file or directory, and give that.",
        InputChanged = "input-changed",
            "An input is not the one that the receipt was made from."
            => "Get the folder again as it was made. The receipt says nothing about these inputs.",
        ResultDiffers = "result-differs",
            "The result is not the one in the receipt."
            => "Do not rely on the stored result. Run the command in the receipt yourself.",
        UnfinishedUndo = "unfinished-undo",
            "A test run was killed before its changes were undone, so the next would not start from the same files."
            => "Run `assay-diff undo`. To leave the files as they are, run `assay-diff undo --forget`.",
        CannotRecord = "cannot-record",
            "The recorder cannot run here, so the command was not started."
            => "`record` needs Linux 5.3 or later, and permission to trace its own children.",
    }
}
