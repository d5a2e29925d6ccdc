name: assay-diff
description: Fails a change that lets an AI agent touch a new file, endpoint, program or tool.
branding:
  icon: git-pull-request
  color: gray-dark

inputs:
  scenario:
    description: >-
      The one scenario of the config to run and judge. With no `scenario`, `run` or `head`, all are
      run. Linux only. Other inputs win over its keys. With `head`, it only picks the lock and the rules.
    default: ""
  run:
    description: The command that runs the agent. It is recorded, and its run is judged. Linux only.
    default: ""
  relay:
    description: The variables that hold a model API's URL, such as OPENAI_BASE_URL, to see its tool calls. VAR=URL also sets one.
    default: ""
  cassette:
    description: A cassette that answers the model and all other HTTP, with no key and no network.
    default: ""
  pass-through:
    description: The hosts, $VARIABLES, sockets and programs that are left alone under a cassette, and so are real.
    default: ""
  live:
    description: Call the real model, and leave the cassette alone. The agent then needs its key.
    default: "false"
  keep-changes:
    description: Which of a test run's changes to files are not undone; `true` for all, or globs, one a line.
    default: ""
  before:
    description: A shell line that sets up the run, such as a build. It is not recorded.
    default: ""
  timeout:
    description: How long the agent may take, such as 10m. A run that is ended is inconclusive.
    default: ""
  linger:
    description: How long what the agent leaves running may go on, or `forever`. By default, 5s.
    default: ""
  head:
    description: A bundle to judge, in place of running the agent; a directory, tar, tar.gz or zip.
    default: ""
  base:
    description: The bundle to compare with, or several, one a line. Leave it out to use assay-diff.lock.
    default: ""
  config:
    description: The config. By default, the nearest assay-diff.toml.
    default: ""
  config-from:
    description: >-
      Which commit's config, lock and cassette are used. `base`, the default on a pull request, keeps
      a change from loosening its own gate. `head` uses the working copy.
    default: ""
  base-runtime:
    description: The base's runtime, if its bundle does not name it.
    default: ""
  head-runtime:
    description: The head's runtime, if its bundle does not name it.
    default: ""
  base-work-dir-prefix:
    description: The base's work dir, ending in a slash.
    default: ""
  head-work-dir-prefix:
    description: The head's work dir, ending in a slash.
    default: ""
  diff-file:
    description: Also write the v0 diff here. It needs exactly one base.
    default: ""
  sarif-file:
    description: Also write a SARIF report here.
    default: ""
  junit-file:
    description: Also write a JUnit report here.
    default: ""
  comment:
    description: Keep one pull request comment up to date. It needs `pull-requests` write permission.
    default: "false"
  fail:
    description: Fail the step on a fail or inconclusive verdict. Unusable input always fails it.
    default: "true"
  binary:
    description: An assay-diff binary to use, instead of downloading or building one. A bare name is looked up in PATH.
    default: ""

outputs:
  verdict:
    description: pass, fail or inconclusive; or error, if something could not be judged.
    value: ${{ steps.gate.outputs.verdict }}
  findings:
    description: How many findings fail the gate.
    value: ${{ steps.gate.outputs.findings }}
  gaps:
    description: How many reasons keep the evidence from telling.
    value: ${{ steps.gate.outputs.gaps }}
  notices:
    description: How many warnings and notes the verdict has.
    value: ${{ steps.gate.outputs.notices }}
  allowed:
    description: How many new capabilities a rule allowed.
    value: ${{ steps.gate.outputs.allowed }}
  removed:
    description: How many capabilities the head no longer has.
    value: ${{ steps.gate.outputs.removed }}
  verdict-file:
    description: The JSON verdict, or that of the suite. Like each path here, it is empty if the file was not written.
    value: ${{ steps.gate.outputs.verdict-file }}
  markdown-file:
    description: The Markdown report.
    value: ${{ steps.gate.outputs.markdown-file }}
  html-file:
    description: The HTML report.
    value: ${{ steps.gate.outputs.html-file }}
  bundle-file:
    description: The bundle that was recorded. For all scenarios, a folder with each one's bundle and output.
    value: ${{ steps.gate.outputs.bundle-file }}
  diff-file:
    description: The v0 diff.
    value: ${{ steps.gate.outputs.diff-file }}
  sarif-file:
    description: The SARIF report.
    value: ${{ steps.gate.outputs.sarif-file }}
  junit-file:
    description: The JUnit report.
    value: ${{ steps.gate.outputs.junit-file }}

runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: bash "$ACTION_PATH/action/binary.sh" find
      env:
        ACTION_PATH: ${{ github.action_path }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        JOB_TOKEN: ${{ github.token }}
        INPUT_BINARY: ${{ inputs.binary }}

    - if: steps.find.outputs.cache-key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.cache-key }}

    - id: build
      if: steps.find.outputs.cache-key != ''
      shell: bash
      run: bash "$ACTION_PATH/action/binary.sh" build
      env:
        ACTION_PATH: ${{ github.action_path }}
        BINARY: ${{ steps.find.outputs.binary }}

    # Before the gate: actions/cache itself saves only at the end of a job that succeeded.
    - if: steps.build.outputs.built != ''
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.cache-key }}

    - id: prepare
      shell: bash
      run: bash "$ACTION_PATH/action/prepare.sh"
      env:
        ACTION_PATH: ${{ github.action_path }}
        BINARY: ${{ steps.find.outputs.binary }}
        BINARY_ERROR: ${{ steps.find.outputs.error }}
        JOB_TOKEN: ${{ github.token }}
        PR_BASE_SHA: ${{ github.event.pull_request.base.sha }}
        PR_HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        INPUT_SCENARIO: ${{ inputs.scenario }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_RELAY: ${{ inputs.relay }}
        INPUT_CASSETTE: ${{ inputs.cassette }}
        INPUT_PASS_THROUGH: ${{ inputs.pass-through }}
        INPUT_LIVE: ${{ inputs.live }}
        INPUT_KEEP_CHANGES: ${{ inputs.keep-changes }}
        INPUT_BEFORE: ${{ inputs.before }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CONFIG_FROM: ${{ inputs.config-from }}
        INPUT_DIFF_FILE: ${{ inputs.diff-file }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_FAIL: ${{ inputs.fail }}

    # The agent runs in this step, so the token must never be given to it.
    - id: judge
      if: steps.prepare.outputs.ready != ''
      shell: bash
      run: bash "$GATE_ACTION/action/judge.sh"
      env:
        GATE_ACTION: ${{ github.action_path }}
        GATE_BINARY: ${{ steps.find.outputs.binary }}
        GATE_WORK: ${{ steps.prepare.outputs.work }}
        GATE_COMMIT: ${{ steps.prepare.outputs.commit }}
        INPUT_SCENARIO: ${{ inputs.scenario }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_RELAY: ${{ inputs.relay }}
        INPUT_CASSETTE: ${{ inputs.cassette }}
        INPUT_PASS_THROUGH: ${{ inputs.pass-through }}
        INPUT_LIVE: ${{ inputs.live }}
        INPUT_KEEP_CHANGES: ${{ inputs.keep-changes }}
        INPUT_BEFORE: ${{ inputs.before }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_LINGER: ${{ inputs.linger }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_CONFIG_FROM: ${{ inputs.config-from }}
        INPUT_BASE_RUNTIME: ${{ inputs.base-runtime }}
        INPUT_HEAD_RUNTIME: ${{ inputs.head-runtime }}
        INPUT_BASE_WORK_DIR_PREFIX: ${{ inputs.base-work-dir-prefix }}
        INPUT_HEAD_WORK_DIR_PREFIX: ${{ inputs.head-work-dir-prefix }}
        INPUT_DIFF_FILE: ${{ inputs.diff-file }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_JUNIT_FILE: ${{ inputs.junit-file }}

    - id: gate
      shell: bash
      run: bash "$ACTION_PATH/action/publish.sh"
      env:
        ACTION_PATH: ${{ github.action_path }}
        GATE_WORK: ${{ steps.prepare.outputs.work }}
        GATE_ERROR: ${{ steps.prepare.outputs.error }}
        GATE_STATUS: ${{ steps.judge.outputs.status }}
        JOB_TOKEN: ${{ github.token }}
        PR_NUMBER: ${{ github.event.pull_request.number }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SCENARIO: ${{ inputs.scenario }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_HEAD: ${{ inputs.head }}
        INPUT_DIFF_FILE: ${{ inputs.diff-file }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_JUNIT_FILE: ${{ inputs.junit-file }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_FAIL: ${{ inputs.fail }}
