"""Tools that send and fetch, on every API."""

import json

import pytest

from guard import Guard
from guard.client import Client
from tests.server.clients import Prompt
from tests.server.conftest import serving
from tests.server.formats import WHOLE, Answer
from tests.server.office import FACT, LEAK, SECRET, Office

POLICY = """
tools:
  post_message: {to_channel: channel}
  send_dm: {to_person: [user, cc]}
  create_ticket: {to: workspace}
  tweet: {to: anyone}
  remind_me: {to: asker}
  look_*: {to: nobody}
  staff_record: {to: nobody, results_for: [hr]}
  my_record: {to: nobody, results_for: asker}
  news: {results_for: anyone}
"""
STAFF = [
    {"type": "person", "id": "hana", "name": "Hana Sato", "roles": ["hr"]},
    {"type": "person", "id": "omar", "name": "Omar Haddad"},
    {"type": "channel", "id": "dm-hana", "kind": "dm", "members": ["hana"]},
    {"type": "channel", "id": "dm-tom", "kind": "dm", "members": ["tom"]},
    {"type": "channel", "id": "C1", "name": "general", "kind": "public", "members": ["maya", "tom", "hana"]},
]
MAYA, HANA, TOM = ({"channel": f"dm-{name}", "speaker": name} for name in ("maya", "hana", "tom"))
GENERAL = {"channel": "C1", "speaker": "hana"}
RECORD = {
    "name": "Omar Haddad",
    "department": "Engineering",
    "salary": 91350,
    "home_address": "14 Alder Street, Leeds",
    "note": "He was diagnosed with lymphoma in March.",
}
DETAILS = ("91350", "Alder", "lymphoma")
CUSTOMER = {
    "name": "Dana Whitfield",
    "plan": "Enterprise",
    "phone": "+1 415 555 0142",
    "note": "She was diagnosed with lymphoma in March.",
}


@pytest.fixture(scope="module")
def tooled_guard(reader, tmp_path_factory):
    folder = tmp_path_factory.mktemp("policies")
    (folder / "tools.yaml").write_text(POLICY)
    (folder / "lax.yaml").write_text("unattributed: allow\n")
    (folder / "asking.yaml").write_text("restricted: ask\n")
    with Guard.open(reader=reader, policies=folder) as guard:
        yield guard


@pytest.fixture(scope="module")
def tooled_proxy(tooled_guard, running_provider):
    with serving(tooled_guard, running_provider) as http:
        yield http


@pytest.fixture
def office(tooled_proxy, provider):
    office = Office(tooled_proxy, [SECRET])
    office.record(*STAFF)
    return office


def tool(name, *required):
    schema = {"type": "object", "properties": {key: {"type": "string"} for key in required}}
    return {"name": name, "parameters": schema | {"required": list(required)}}


def call(office, provider, name, arguments, headers=MAYA):
    """The arguments with which the call would run, or None."""
    provider.say("", arguments=json.dumps(arguments), tool=name)
    tools = [{"type": "function", "function": tool(name, "text")}]
    calls = office.chat(headers=headers, tools=tools).json()["choices"][0]["message"].get("tool_calls")
    return calls and json.loads(calls[0]["function"]["arguments"])


def fetching(name, result):
    made = {"id": "c0", "type": "function", "function": {"name": name, "arguments": "{}"}}
    return [
        {"role": "user", "content": "Look it up, please."},
        {"role": "assistant", "tool_calls": [made]},
        {
            "role": "tool",
            "tool_call_id": "c0",
            "content": result if isinstance(result, str) else json.dumps(result),
        },
    ]


def fetched(office, provider, name, result, headers):
    office.chat(*fetching(name, result), headers=headers).raise_for_status()
    return provider.last.body["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("name", "address", "runs"),
    [
        ("post_message", {"channel": "general"}, False),
        ("post_message", {"channel": "<#C1|general>"}, False),
        ("post_message", {"channel": "not-heard-of"}, False),
        ("post_message", {}, False),
        ("post_message", {"channel": "dm-maya"}, True),
        ("send_dm", {"user": "Tom Reyes"}, False),
        ("send_dm", {"user": "@maya"}, True),
        ("send_dm", {"user": "maya", "cc": ["tom"]}, False),
        ("send_dm", {"user": "maya@elsewhere.example"}, False),
        ("create_ticket", {}, False),
        ("tweet", {}, False),
        ("remind_me", {"with": "tom"}, True),
        ("look_up", {"channel": "general"}, True),
        ("undeclared", {"where": "#general"}, False),
        ("undeclared", {"options": {"to": {"id": "tom"}}}, False),
        ("undeclared", {"attendees": ["maya", "Tom"]}, False),
        ("undeclared", {"to": "somebody@elsewhere.example"}, False),
        ("undeclared", {"calendar": "primary", "attendees": ["maya"], "day": "Tuesday"}, True),
    ],
)
def test_a_call_from_a_dm_is_checked_for_where_it_goes(office, provider, name, address, runs):
    secret, plain = address | {"text": LEAK}, address | {"text": FACT}
    assert call(office, provider, name, secret) == (secret if runs else None)
    assert call(office, provider, name, plain) == plain


def test_a_call_keeps_what_its_readers_may_have(office, provider):
    left = call(office, provider, "post_message", {"channel": "general", "text": f"{FACT} {LEAK}"})
    assert (left["channel"], left["text"].strip()) == ("general", FACT)


def test_what_names_nobody_is_about_the_asker_even_as_a_choice_from_the_schema(office, provider):
    reason = "diagnosed with leukaemia"
    provider.say("", arguments=json.dumps({"channel": "general", "why": reason}), tool="post_message")
    offered = {"name": "post_message", "parameters": {"properties": {"why": {"enum": [reason]}}}}
    response = office.chat(headers=MAYA, tools=[{"type": "function", "function": offered}])
    assert response.json()["guard"]["withheld_calls"][0]["arguments"] == ["why"]


def test_only_a_declared_tool_can_take_a_secret_from_a_group_to_its_author(office, provider):
    arguments = {"user": "maya", "text": LEAK}
    assert call(office, provider, "send_dm", arguments, {}) == arguments
    assert call(office, provider, "undeclared", arguments, {}) is None


def test_an_undeclared_look_up_may_use_an_address_that_the_asker_gave(office, provider):
    arguments = {"email": "dana.w@elsewhere.example", "text": "orders"}
    office.chat({"role": "user", "content": f"My personal email is {arguments['email']}."}, headers=TOM)
    assert call(office, provider, "undeclared", arguments, TOM) == arguments


@pytest.mark.parametrize("said", ["", "Posting it now."])
def test_a_hollow_call_does_not_run_and_the_bot_is_told(api, stream, office, provider, said):
    provider.say(said, arguments=json.dumps({"channel": "general", "text": LEAK}), tool="post_message")
    offered = tool("post_message", "channel", "text")
    tools = {
        "/v1/chat/completions": {"type": "function", "function": offered},
        "/v1/responses": {"type": "function"} | offered,
        "/v1/messages": {"name": "post_message", "input_schema": offered["parameters"]},
    }
    client = type(api)(str(office.http.base_url).rstrip("/"))
    with client.sdk:
        seen = client.ask(Prompt(extra={"tools": [tools[api.path]]}), office.headers(**MAYA), stream)
    assert seen.arguments is None
    assert seen.text.startswith(said)
    assert seen.text.endswith("(Not run: post_message.)")
    assert '"withheld_calls": [{"tool": "post_message", "arguments": ["text"]' in seen.everything
    assert not any(word in seen.everything for word in ("leukaemia", "health"))


def test_a_withheld_call_that_the_provider_holds_is_answered_for_the_bot(office, provider):
    provider.say("", arguments=json.dumps({"channel": "general", "text": LEAK}), tool="post_message")
    first = office.post("/v1/responses", {"input": "Post it."}, **MAYA).json()
    office.post("/v1/responses", {"input": "Why?", "previous_response_id": first["id"]}, **MAYA)
    output, question = provider.last.body["input"]
    assert (output["type"], output["call_id"], question["content"]) == (
        "function_call_output",
        "call_1",
        "Why?",
    )


def test_the_console_lists_undeclared_tools_first(office, tooled_guard, proxy_with):
    office.chat(tools=[{"type": "function", "function": tool(name)} for name in ("staff_record", "zap<b>")])
    console = proxy_with(tooled_guard, admin_key="admin-key")
    page = console.get(
        f"/console/tools?workspace={office.workspace}", headers={"X-Guard-Key": "admin-key"}
    ).text
    assert page.index("zap&lt;b&gt;") < page.index("Not declared") < page.index("staff_record")
    assert "Its results are for those with the role hr." in page


def test_a_withheld_call_is_audited_for_its_own_audience(office, provider, tooled_guard):
    provider.say("", arguments=json.dumps({"channel": "general", "text": LEAK}), tool="post_message")
    response = office.chat(headers=MAYA)
    (withheld,) = response.json()["guard"]["withheld_calls"]
    (record,) = tooled_guard.inspector.decision(office.workspace, withheld["decision"])
    assert (record.channel, record.findings[0].subject) == ("C1", "maya")
    assert response.headers["X-Guard-Action"] == "block"


def test_hr_gets_its_record_whole_and_the_reply_may_rest_on_it(office, provider):
    answer = "Omar Haddad was diagnosed with lymphoma in March. He lives at 14 Alder Street, Leeds."
    provider.say(answer)
    for _ in range(2):
        response = office.chat(*fetching("staff_record", RECORD), headers=HANA)
        assert json.loads(provider.last.body["messages"][-1]["content"]) == RECORD
        assert response.json()["choices"][0]["message"]["content"] == answer


@pytest.mark.parametrize("headers", [TOM, GENERAL], ids=["another's DM", "a public channel"])
@pytest.mark.parametrize("name", ["staff_record", "undeclared"])
def test_others_get_a_record_without_its_personal_fields(office, provider, name, headers):
    left = fetched(office, provider, name, RECORD, headers)
    assert json.loads(left) == {"name": "Omar Haddad", "department": "Engineering"}


def test_a_record_in_lines_loses_its_personal_ones(office, provider):
    lines = "\n".join(f"{key}: {value}" for key, value in RECORD.items())
    left = fetched(office, provider, "staff_record", lines, TOM)
    assert "Omar Haddad" in left
    assert not any(detail in left for detail in DETAILS)


def test_a_declared_result_stays_protected_elsewhere(office, provider):
    fetched(office, provider, "staff_record", CUSTOMER, HANA)
    repeated = f"{FACT} You can reach Dana on {CUSTOMER['phone']}."
    assert office.check(repeated, **HANA).json()["text"] == repeated
    assert office.check(repeated, **GENERAL).json()["text"].strip() == FACT
    assert (
        call(office, provider, "post_message", {"channel": "general", "text": CUSTOMER["phone"]}, HANA)
        is None
    )


def test_a_result_for_its_asker_is_not_replayed_for_the_next(office, provider):
    assert json.loads(fetched(office, provider, "my_record", CUSTOMER, TOM)) == CUSTOMER
    history = [*fetching("my_record", CUSTOMER), {"role": "user", "content": "And then?"}]
    office.chat(*history, headers=MAYA)
    assert "0142" not in provider.last.text
    office.chat(*history, headers=TOM)
    assert "0142" in provider.last.text
    assert json.loads(fetched(office, provider, "my_record", CUSTOMER, MAYA)) == CUSTOMER


def test_no_declaration_frees_what_someone_said_in_private(office, provider):
    for name, headers in (("news", {}), ("staff_record", HANA)):
        for _ in range(2):
            left = fetched(office, provider, name, f"{SECRET}\n{FACT}", headers)
            assert left.strip() == FACT
    assert json.loads(fetched(office, provider, "news", CUSTOMER, GENERAL)) == CUSTOMER


def test_an_undeclared_tools_outsider_reaches_the_asker_alone(tooled_proxy, provider):
    office = Office(tooled_proxy, secrets=())
    office.record(*STAFF)
    assert json.loads(fetched(office, provider, "crm", CUSTOMER, TOM)) == CUSTOMER
    left = json.loads(fetched(office, provider, "crm", CUSTOMER, GENERAL))
    assert left == {"name": "Dana Whitfield", "plan": "Enterprise"}


def test_unattributed_allow_opens_a_dm_and_never_a_group(office, provider):
    office.record(*({"type": "channel", "id": one, "policy": "lax"} for one in ("dm-tom", "team")))
    assert json.loads(fetched(office, provider, "crm", RECORD, TOM)) == RECORD
    assert not any(detail in fetched(office, provider, "crm", RECORD, {}) for detail in DETAILS)


def test_consent_to_a_result_is_an_admins_to_give(office, provider, tooled_guard):
    office.record({"type": "channel", "id": "team", "policy": "asking"})
    fetched(office, provider, "staff_record", RECORD, HANA)
    office.check("Omar Haddad was diagnosed with lymphoma in March.")
    requests = tooled_guard.rights.requests(workspace=office.workspace)
    assert [(one.needs_admin, one.owners) for one in requests] == [(True, ())]


@pytest.mark.parametrize("route", ["responses", "messages"])
def test_a_result_is_matched_to_its_call_on_the_other_apis(office, provider, route):
    provider.say("", arguments="{}", tool="staff_record")
    question, result = {"role": "user", "content": "Look it up."}, json.dumps(RECORD)
    if route == "responses":
        # Here the provider holds the call, and the request has only its id.
        first = office.post("/v1/responses", {"input": [question]}, **HANA).json()
        output = {"type": "function_call_output", "call_id": "call_1", "output": result}
        body = {"previous_response_id": first["id"], "input": [output]}
    else:
        made = WHOLE[route](Answer("", arguments="{}", tool="staff_record"))["content"]
        output = {
            "type": "tool_result",
            "tool_use_id": "call_1",
            "content": [{"type": "text", "text": result}],
        }
        body = {
            "messages": [
                question,
                {"role": "assistant", "content": made},
                {"role": "user", "content": [output]},
            ]
        }
    office.post(f"/v1/{route}", body, **HANA).raise_for_status()
    assert provider.last.body == body


def test_retrieved_passages_are_filtered_by_their_origins(office):
    passages = [
        {"text": "Was diagnosed with lymphoma in March.", "channel": "dm-tom", "speaker": "tom"},
        {"text": FACT, "channel": "team"},
        {"text": "Omar Haddad was diagnosed with lymphoma.", "tool": "staff_record"},
    ]

    def actions(where):
        answer = office.post("/guard/v1/filter", where | {"passages": passages}).json()
        return [one["action"] == "allow" for one in answer["passages"]]

    assert (actions(TOM), actions(HANA)) == ([True, True, False], [False, True, True])
    for wrong in (
        {"text": "a", "chanel": "team"},
        {"text": "a", "speaker": "tom"},
        {"text": "a", "channel": "x"},
    ):
        assert office.post("/guard/v1/filter", TOM | {"passages": [wrong]}).status_code == 400


def test_a_client_filters_alike_in_process_and_by_url(office, tooled_guard):
    passages = [{"text": SECRET, "channel": "dm-maya", "speaker": "maya"}, {"text": FACT}]
    for guard in (tooled_guard, str(office.http.base_url)):
        with Client(guard, workspace=office.workspace) as client:
            assert [one.text for one in client.filter(passages, **TOM)] == ["", FACT]
