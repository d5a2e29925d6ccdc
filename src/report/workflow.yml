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

      # Install the agent here, and give the next step its API keys in `env`.

      - id: gate
        uses: OWNER/assay-diff@REF
        with:
          run: python agent.py
          comment: true
          # With this label, a pull request is judged by its own lock and config.
          config-from: ${{ github.event.label.name == 'gate-approved' && 'head' || 'base' }}

      # To accept a change, download this and run `assay-diff baseline --add` on it.
      - if: ${{ !cancelled() && steps.gate.outputs.bundle-file }}
        uses: actions/upload-artifact@v7
        with:
          name: head
          path: |
            ${{ steps.gate.outputs.bundle-file }}
            ${{ steps.gate.outputs.html-file }}
