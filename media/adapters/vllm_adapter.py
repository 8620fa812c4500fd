"""Lets `deltascope test-parser` run parsers that have vLLM's streaming interface, which FastDeploy's follows.

    deltascope test-parser --tool-parser hermes -- python vllm_adapter.py --tool my_parser.py:MyToolParser

A parser is named as FILE.py:CLASS, as MODULE:CLASS, or by its name in vLLM's registry.
"""

import argparse
import importlib
import importlib.util
import inspect
import json
import os
import re
import sys
import traceback
from types import SimpleNamespace


class Vocabulary(dict):
    """Makes a special token of every text that a parser looks up."""

    def __missing__(self, token):
        self[token] = 0x110000 + len(self)
        return self[token]

    def get(self, token, default=None):
        return self[token]

    def __contains__(self, token):
        return bool(self[token])


class StandInTokenizer:
    """One token for each special token, and one for each other character."""

    def __init__(self):
        self.vocab = Vocabulary()

    def get_vocab(self):
        return self.vocab

    def encode(self, text, **_):
        special = [re.escape(token) for token in sorted(filter(None, self.vocab), key=len, reverse=True)]
        tokens = re.findall("|".join([*special, "."]), text, re.DOTALL)
        return [self.vocab[token] if len(token) > 1 else ord(token) for token in tokens]

    def decode(self, ids, **_):
        special = {number: token for token, number in self.vocab.items()}
        return "".join(special.get(number) or chr(number) for number in ([ids] if isinstance(ids, int) else ids))


def load_class(name, registry):
    if ":" not in name:
        return registry(name)
    source, class_name = name.rsplit(":", 1)
    if not source.endswith(".py"):
        return getattr(importlib.import_module(source), class_name)
    sys.path.insert(0, os.path.dirname(os.path.abspath(source)))
    spec = importlib.util.spec_from_file_location(f"tested_{class_name}", source)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, class_name)


def make_request(parser_class, tools):
    """Uses the server's own request class where the parser's modules import one."""
    fields = {"model": "test", "messages": [{"role": "user", "content": "Hi"}], "stream": True}
    fields |= {"tools": tools, "tool_choice": "auto"} if tools else {"tools": None, "tool_choice": "none"}
    for base in parser_class.__mro__:
        request_class = getattr(sys.modules.get(base.__module__), "ChatCompletionRequest", None)
        if hasattr(request_class, "model_validate"):
            return request_class.model_validate(fields)
    if tools:
        fields["tools"] = [SimpleNamespace(type="function", function=SimpleNamespace(**tool["function"])) for tool in tools]
    return SimpleNamespace(**fields)


def to_json(value):
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True)
    return vars(value)


def as_delta(message):
    return json.loads(json.dumps(message, default=to_json)) or {}


class Feed:
    """Calls a streaming method with all the text and the token ids so far."""

    def __init__(self, method, *rest):
        self.method, self.rest, self.text, self.ids = method, rest, "", []

    def __call__(self, text, ids):
        before, ids_before = self.text, self.ids
        self.text, self.ids = before + text, ids_before + ids
        return as_delta(self.method(before, self.text, text, ids_before, self.ids, ids, *self.rest))


def finish(parser):
    return as_delta(parser.finish_streaming()) if hasattr(parser, "finish_streaming") else {}


def run_case(case, tool_class, reasoning_class, tokenizer):
    """Drives new parsers as vLLM's server does: the reasoning parser first, then the tool parser on what follows."""
    tool = thinker = feed_tool = feed_thinker = None
    if tool_class:
        request = make_request(tool_class, case["tools"])
        takes_tools = "tools" in inspect.signature(tool_class).parameters
        tool = tool_class(tokenizer, request.tools) if takes_tools else tool_class(tokenizer)
        feed_tool = Feed(tool.extract_tool_calls_streaming, request)
    if reasoning_class:
        thinker = reasoning_class(tokenizer)
        method = getattr(thinker, "extract_reasoning_streaming", None) or thinker.extract_reasoning_content_streaming
        # FastDeploy's parsers also take the state in which the prompt ends.
        feed_thinker = Feed(method, *["think_start"] * ("model_status" in inspect.signature(method).parameters))
    deltas = []
    # The last step is the end-of-turn token, which has no text.
    for text in [*case["pieces"], ""]:
        ids = tokenizer.encode(text, add_special_tokens=False)
        if feed_thinker:
            delta = feed_thinker(text, ids)
            deltas.append(delta)
            if not tool:
                continue
            is_engine = getattr(thinker, "engine_based_streaming", False)
            if not (thinker.has_engine_confirmed_reasoning_end() if is_engine else thinker.is_reasoning_end(feed_thinker.ids)):
                continue
            text = (delta.pop("content", None) or "") + (finish(thinker).get("content") or "")
            ids = tokenizer.encode(text, add_special_tokens=False)
            feed_thinker = None
        deltas.append(feed_tool(text, ids))
    last_calls = deltas[-1].get("tool_calls")
    if last_calls and last_calls[-1].get("function") and hasattr(tool, "get_remaining_unstreamed_args"):
        function = last_calls[-1]["function"]
        function["arguments"] = (function.get("arguments") or "") + tool.get_remaining_unstreamed_args()
    deltas.append(finish(thinker if feed_thinker else tool))
    return [delta for delta in deltas if delta]


def main():
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--tool", help="the tool parser")
    options.add_argument("--reasoning", help="the reasoning parser")
    options.add_argument("--tokenizer", help="a model name or folder for transformers; by default a stand-in is used")
    args = options.parse_args()
    if not (args.tool or args.reasoning):
        options.error("name a parser with --tool or --reasoning")
    # Standard output is for the replies. Whatever the parser prints or logs goes to standard error.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    tool_class = args.tool and load_class(
        args.tool, lambda name: importlib.import_module("vllm.tool_parsers").ToolParserManager.get_tool_parser(name)
    )
    reasoning_class = args.reasoning and load_class(
        args.reasoning, lambda name: importlib.import_module("vllm.reasoning").ReasoningParserManager.get_reasoning_parser(name)
    )
    tokenizer = StandInTokenizer()
    if args.tokenizer:
        tokenizer = importlib.import_module("transformers").AutoTokenizer.from_pretrained(args.tokenizer)
    for line in sys.stdin.buffer:
        try:
            reply = {"deltas": run_case(json.loads(line), tool_class, reasoning_class, tokenizer)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
