"""The buttons with which a person marks a verdict, or has an answer judged again."""

import streamlit as st

from jurat_dashboard.api import Api, ApiError, Json
from jurat_dashboard.markup import notice, show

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
    for faithful, title in titles.items():
        chosen = trace["label"] == faithful and not drawn
        body = {"faithful": None if chosen else faithful, "drawn": drawn}
        st.button(
            title,
            key=f"{trace['trace_id']} {faithful}",
            type="primary" if chosen else "secondary",
            on_click=_send,
            args=(
                api,
                "PUT",
                f"traces/{trace['trace_id']}/label",
                {"seen": trace["fingerprint"]},
                body,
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


def show_failure() -> None:
    if failure := st.session_state.pop(_FAILURE, None):
        show(notice(failure, "bad"))


def _send(api: Api, method: str, path: str, parameters: Json, body: Json | None) -> None:
    try:
        reply = api.request(method, path, parameters, body)
    except ApiError as error:
        st.session_state[_FAILURE] = str(error)
        return
    if reply.get("verdict") == "unscored":
        st.session_state[_FAILURE] = f"The answer could not be judged: {reply['reason']}"
