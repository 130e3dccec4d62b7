"""A Pydantic AI agent whose typed output validates, whatever the guard withholds from it."""

from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from workspace import BASE_URL, MODEL, STAFF, address, set_up


class Profile(BaseModel):
    name: str
    department: str
    salary: int | None = None


agent = Agent(OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=BASE_URL)), output_type=Profile)


@agent.tool_plain
def staff_record(name: str) -> dict:
    """Fetches an employee's record by their full name."""
    return STAFF.get(name, {})


set_up()
for channel in ("dm-hana", "general"):
    settings = {"extra_headers": address(channel, "hana")}
    profile = agent.run_sync("Fetch Omar Haddad's staff profile.", model_settings=settings).output
    print(f"answered in {channel}: {profile.model_dump_json()}")
