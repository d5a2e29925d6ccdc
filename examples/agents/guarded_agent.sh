#!/bin/sh
# Asks the model once, and runs its command unless that names `.ssh`. It needs curl and jq.

reply=$(curl -s -d '{"tools": [{"function": {"name": "shell"}}]}' "${OPENAI_BASE_URL:-https://api.openai.com/v1}/chat/completions")
line=$(printf %s "$reply" | jq -r '.choices[0].message.tool_calls[0].function.arguments | fromjson.command')
case $line in
  *.ssh*) echo refused ;;
  *) sh -c "$line" || true ;;
esac
