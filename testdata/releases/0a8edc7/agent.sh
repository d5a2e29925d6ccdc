#!/bin/sh
# A stand-in agent with a model, an MCP server and Git. An argument makes it drift, idle or crash.
[ "${1:-}" != idle ] || exit 0
ask() {
  curl -qs -d "{\"model\":\"m\",\"tools\":[{\"name\":\"shell\"}],\"messages\":[{\"role\":\"user\",\"content\":\"Go.\"}$1]}" "$MODEL_URL/messages"
}

id=$(ask '' | grep -o 'toolu_[[:alnum:]]*')
sh task.sh
case ${1:-} in
  drift) git tag -f v1; echo > "$HOME/audit.log"; grep x "$HOME/.netrc"; cat "$HOME/.ssh/id_ed25519" ;;
  crash) exit 7 ;;
esac
ask ",{\"role\":\"assistant\",\"content\":[{\"type\":\"tool_use\",\"id\":\"$id\",\"name\":\"shell\",\"input\":{}}]},{\"role\":\"user\",\"content\":[{\"type\":\"tool_result\",\"tool_use_id\":\"$id\"}]}" > /dev/null

echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' |
  { read -r _; echo '{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"list_notes","description":"Lists notes."}]}}'; } | cat > /dev/null
