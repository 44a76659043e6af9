"""What a person does with a trace: marks its verdict, has it judged again, or adds a note."""

import streamlit as st

from jurat.markup import tag
from jurat_dashboard import summaries
from jurat_dashboard.api import Api, ApiError, Json
from jurat_dashboard.markup import notice, quiet, show

_FAILURE = "marking_failure"


def mark_buttons(api: Api, trace: Json, *, drawn: bool = False) -> None:
    """What is stored is whether the answer is faithful, which holds for any later verdict too."""
    verdict = trace["judgement"]["verdict"]
    titles = {True: "Faithful", False: "Unfaithful"}
    if verdict in ("faithful", "unfaithful"):
        right = verdict == "faithful"
        titles = {
            right: f"Right: it is {verdict}",
            not right: f"Wrong: it is {titles[not right].lower()}",
        }
    path, seen = f"traces/{trace['trace_id']}/label", {"seen": trace["fingerprint"]}
    for faithful, title in titles.items():
        chosen = trace["label"] == faithful and not drawn
        st.button(
            title,
            key=f"{trace['trace_id']} {faithful}",
            type="primary" if chosen else "secondary",
            on_click=_send,
            args=(
                api,
                "PUT",
                path,
                seen,
                {"faithful": None if chosen else faithful, "drawn": drawn},
            ),
        )


def judge_buttons(api: Api, trace: Json) -> None:
    choices = {
        "local": ("Judge locally", "With the model on this machine, for nothing."),
        "claude": (
            "Judge with Claude",
            "Sends the answer and its evidence to Anthropic, at a cost.",
        ),
    }
    for backend, (title, meaning) in choices.items():
        request = (api, "POST", f"traces/{trace['trace_id']}/judgement", {"backend": backend}, None)
        st.button(title, help=meaning, type="tertiary", on_click=_send, args=request)


def note_form(api: Api, trace_id: str) -> None:
    def save() -> None:
        _send(api, "POST", f"traces/{trace_id}/notes", {}, {"text": st.session_state["note"]})

    with st.form("new note", clear_on_submit=True, border=False):
        st.text_area("Note", key="note", max_chars=10_000, width=360)
        st.form_submit_button("Save the note", on_click=save)


def show_notes(api: Api, trace_id: str) -> None:
    for note in api.get(path := f"traces/{trace_id}/notes"):
        with st.container(horizontal=True, vertical_alignment="center"):
            written = quiet(f"Note, {summaries.when(note['created'])}  ")
            show(tag("p", written, note["text"], css="notice text"))
            request = (api, "DELETE", f"{path}/{note['id']}", Json(), None)
            st.button("Remove", f"note {note['id']}", type="tertiary", on_click=_send, args=request)


def show_failure() -> None:
    if failure := st.session_state.pop(_FAILURE, None):
        show(notice(failure, "bad"))


def _send(api: Api, method: str, path: str, parameters: Json, body: Json | None) -> None:
    try:
        reply = api.request(method, path, parameters, body)
    except ApiError as error:
        st.session_state[_FAILURE] = str(error)
        return
    if path.endswith("judgement") and reply["verdict"] == "unscored":
        st.session_state[_FAILURE] = f"The answer could not be judged: {reply['reason']}"
