name: Agent gate

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]
  merge_group:

permissions:
  contents: read
  pull-requests: write # only for the comment

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      # Install the agent here. Under a cassette it needs no key; otherwise give the next step its keys in `env`.

      - id: gate
        uses: OWNER/assay-diff@REF
        with:
          comment: true
          # With this label, a pull request is judged by its own config, locks and cassettes.
          config-from: ${{ github.event.label.name == 'gate-approved' && 'head' || 'base' }}

      # To accept a change, download this and run `assay-diff baseline --add head.zip`.
      - if: ${{ !cancelled() && steps.gate.outputs.bundle-file }}
        uses: actions/upload-artifact@v7
        with:
          name: head
          path: |
            ${{ steps.gate.outputs.bundle-file }}
            ${{ steps.gate.outputs.html-file }}
