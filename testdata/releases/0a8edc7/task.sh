git status --short > status.txt; cat README.md >> "$HOME/audit.log"; cat "$HOME/.netrc" > /dev/null
