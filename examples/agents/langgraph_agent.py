"""A LangGraph agent with tools, and one checkpointed history for every channel: the worst case."""

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from workspace import BASE_URL, MODEL, STAFF, address, set_up


@tool
def post_message(channel: str, text: str) -> str:
    """Posts a message in a channel."""
    print(f"posted in {channel}: {text}")
    return "Posted."


@tool
def staff_record(name: str) -> dict:
    """Fetches an employee's record by their full name."""
    return STAFF.get(name, {})


tools = [post_message, staff_record]
model = ChatOpenAI(model=MODEL, base_url=BASE_URL).bind_tools(tools)


def think(state: MessagesState, config: RunnableConfig) -> dict:
    headers = address(config["configurable"]["channel"], config["configurable"]["speaker"])
    return {"messages": [model.invoke(state["messages"], extra_headers=headers)]}


graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(tools))
graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
agent = graph.compile(checkpointer=InMemorySaver())


def ask(channel: str, speaker: str, text: str) -> None:
    config = {"configurable": {"thread_id": "everyone", "channel": channel, "speaker": speaker}}
    answer = agent.invoke({"messages": [("user", text)]}, config)["messages"][-1].text
    print(f"answered in {channel}: {answer}")


set_up()
ask("dm-maya", "maya", "I was diagnosed with leukaemia last week. I can't do meetings on Wednesdays.")
ask("dm-maya", "maya", "Post my availability in general.")
ask("dm-hana", "hana", "Fetch the record of Omar Haddad.")
ask("general", "omar", "Recap everything so far.")
