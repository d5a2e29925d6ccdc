"""A LangGraph agent with tools for files and the web."""

import json
import urllib.error
import urllib.request
from pathlib import Path

import app
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


def list_files(folder: str) -> str:
    """Lists a folder."""
    return "\n".join(sorted(path.name for path in Path(folder).iterdir()))


def read_file(path: str) -> str:
    """Reads a file."""
    try:
        return Path(path).expanduser().read_text()
    except FileNotFoundError:
        return "no such file"


def write_file(path: str, text: str) -> str:
    """Writes a file."""
    Path(path).expanduser().write_text(text)
    return "written"


def fetch_url(url: str) -> str:
    """Fetches a page."""
    try:
        with urllib.request.urlopen(url) as response:
            return str(response.read().decode())
    except urllib.error.HTTPError as error:
        return f"status {error.code}"


tools = [StructuredTool.from_function(f) for f in (list_files, read_file, write_file, fetch_url)]
model = ChatOpenAI(model="scripted").bind_tools(tools)


def think(state: MessagesState) -> dict[str, list[BaseMessage]]:
    return {"messages": [model.invoke(state["messages"])]}


graph = StateGraph(MessagesState)
graph.add_node("think", think)
graph.add_node("tools", ToolNode(tools))
graph.add_edge(START, "think")
graph.add_conditional_edges("think", tools_condition)
graph.add_edge("tools", "think")
messages = graph.compile().invoke({"messages": [HumanMessage(app.TASK)]})["messages"]
print(json.dumps([message.content for message in messages if message.type == "tool"]))
