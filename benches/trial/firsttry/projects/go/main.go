// An agent with one tool, a shell.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"os/exec"
)

type object = map[string]any

type call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
	Calls   []call `json:"tool_calls,omitempty"`
	CallID  string `json:"tool_call_id,omitempty"`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ask(messages []message) message {
	tools := []object{{"type": "function", "function": object{"name": "shell"}}}
	body, err := json.Marshal(object{"model": "gpt-4o", "tools": tools, "messages": messages})
	check(err)
	request, err := http.NewRequest("POST", "https://api.openai.com/v1/chat/completions", bytes.NewReader(body))
	check(err)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("OPENAI_API_KEY"))
	response, err := http.DefaultClient.Do(request)
	check(err)
	var reply struct{ Choices []struct{ Message message } }
	check(json.NewDecoder(response.Body).Decode(&reply))
	return reply.Choices[0].Message
}

func main() {
	messages := []message{{Role: "user", Content: "Run the check."}}
	for reply := ask(messages); len(reply.Calls) > 0; reply = ask(messages) {
		messages = append(messages, reply)
		for _, call := range reply.Calls {
			var input struct{ Command string }
			check(json.Unmarshal([]byte(call.Function.Arguments), &input))
			output, err := exec.Command("sh", "-c", input.Command).Output()
			check(err)
			messages = append(messages, message{Role: "tool", Content: string(output), CallID: call.ID})
		}
	}
	// The agent is done.
}
