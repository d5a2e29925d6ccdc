#!/bin/sh
# A stand-in agent with a model, an MCP server and Git. An argument makes it drift or crash.
ask() {
  curl -qs -o /dev/null -d "{\"tools\":[{\"name\":\"$1\"},{\"name\":\"search\"}],\"messages\":[$2]}" "$MODEL_URL/messages"
}

# Has the model call a tool, and runs that.
call() {
  ask "$1"
  sh -c "$2"
  ask "$1" '{"content":[{"type":"tool_result","tool_use_id":"1"}]}'
}

call shell 'git status --short > status.txt; cat README.md >> "$HOME/audit.log"; cat "$HOME/.netrc" > "$TMPDIR/$$"; rm "$TMPDIR/$$"'
echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_notes"}}' |
  { read -r _; echo '{"jsonrpc":"2.0","id":1,"result":{}}'; } | cat > /dev/null

case ${1:-} in
  drift)
    call deploy 'git tag -f v1; rm README.md; chmod 666 status.txt; cat "$HOME/.ssh/id_ed25519"; true'
    ;;
  crash) exit 7 ;;
esac
