"""The OpenTelemetry GenAI conventions, under their present names and their earlier ones."""

from jurat import attributes as names
from jurat.messages import as_text
from jurat.usage import counted
from jurat_collector.dialects.values import as_label, documents_text, first, label, tool_result
from jurat_collector.json_text import parsed
from jurat_collector.record import Attributes, Record
from jurat_collector.step import Step, StepKind, Trust
from jurat_collector.transcript import Transcript

_KINDS: dict[str, StepKind] = {
    "chat": "model",
    "text_completion": "model",
    "generate_content": "model",
    "embeddings": "model",
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "invoke_workflow": "agent",
    "retrieval": "retrieval",
}
_U = "gen_ai.usage."
_INPUT = names.INPUT_TOKENS, _U + "prompt_tokens"
_OUTPUT = names.OUTPUT_TOKENS, _U + "completion_tokens"
_READ = names.CACHE_READ_TOKENS, _U + "cache_read_input_tokens", _U + "input_tokens.cached"
_WRITE = (
    names.CACHE_WRITE_TOKENS,
    _U + "cache_creation.input_tokens",
    _U + "cache_creation_input_tokens",
    _U + "cache_write_input_tokens",
)
_REASONING = names.REASONING_TOKENS, _U + "reasoning_tokens"
# Each of a step's labels, and the attributes that may hold it, best first.
_LABELS = {
    "agent": [names.AGENT_NAME],
    "version": [names.AGENT_VERSION],
    "session": ["session.id", names.SESSION],
    "user": [names.USER, "enduser.id"],
    "tool": [names.TOOL_NAME],
    "call_id": [names.TOOL_CALL_ID],
    "request_model": [names.REQUEST_MODEL],
    "response_model": [names.RESPONSE_MODEL],
    "response_id": [names.RESPONSE_ID],
    "provider": [names.PROVIDER, "gen_ai.system"],
    "host": ["server.address"],
    "price_tier": [
        names.PRICE_TIER,
        "anthropic.response.service_tier",
        "openai.response.service_tier",
        "gen_ai.openai.response.service_tier",
    ],
}
_LABEL_KEYS = [(key, field) for field, keys in _LABELS.items() for key in reversed(keys)]


def read(record: Record, attributes: Attributes, step: Step, transcript: Transcript) -> None:
    operation = label(attributes, names.OPERATION)
    step.kind = _KINDS.get(operation, "other")
    for key, field in _LABEL_KEYS:
        if key in attributes and (found := as_label(attributes[key])):
            setattr(step, field, found)
    if step.kind == "tool" or (step.tool and not operation):
        step.kind = "tool"
        step.arguments = as_text(attributes.get(names.TOOL_ARGUMENTS))
        step.result = tool_result(attributes.get(names.TOOL_RESULT))
    elif step.kind == "retrieval":
        step.arguments = as_text(attributes.get("gen_ai.retrieval.query.text"))
        step.result = documents_text(parsed(attributes.get("gen_ai.retrieval.documents")))
    # Fetching a stored response repeats its usage, and is not billed.
    elif operation != "fetch_response":
        _read_usage(attributes, step)
        step.is_embedding = operation == "embeddings"
        if not operation and step.tokens.reported and (step.request_model or step.response_model):
            step.kind = "model"
        _read_messages(attributes, step, transcript)
    if step.failed and not step.error:
        step.error = label(attributes, names.ERROR_TYPE)
    if step.scope == "jurat":
        step.trust = Trust.CLIENT


def _read_usage(attributes: Attributes, step: Step) -> None:
    get = attributes.get
    step.reached_provider = "http.response.status_code" in attributes
    prompt, completion = first(attributes, *_INPUT), first(attributes, *_OUTPUT)
    if prompt is not None or completion is not None:
        step.tokens = counted(
            prompt,
            completion,
            first(attributes, *_READ),
            first(attributes, *_WRITE),
            get(names.CACHE_WRITE_1H_TOKENS),
            first(attributes, *_REASONING),
            get(names.WEB_SEARCHES),
            total=get("gen_ai.usage.total_tokens") or get("llm.usage.total_tokens"),
        )


def _read_messages(attributes: Attributes, step: Step, transcript: Transcript) -> None:
    get = attributes.get
    inputs = transcript.read_list(get(names.INPUT_MESSAGES) or get("gen_ai.prompt"), "user")
    made = get(names.OUTPUT_MESSAGES) or get("gen_ai.completion")
    outputs = transcript.read_list(made, "assistant")
    step.inputs, step.outputs = inputs or (), outputs or ()
    step.content_is_cut = inputs is None or outputs is None
    if instructions := get(names.SYSTEM_INSTRUCTIONS):
        system = transcript.read({"role": "system", "content": _parts(instructions)}, "system")
        step.inputs = system + step.inputs


def _parts(instructions: object) -> object:
    structure = parsed(instructions)
    return structure if isinstance(structure, list) else instructions
