# Run it under the recorder, which sets OPENAI_BASE_URL:
#   deltascope record --upstream http://localhost:8000/v1 --out tests.llmtrace -- pytest
from openai import OpenAI

PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}, "days": {"type": "integer"}}, "required": ["city"]}


def test_the_model_calls_get_weather():
    response = OpenAI().chat.completions.create(
        model="my-model",
        temperature=0,
        messages=[{"role": "user", "content": "What is the weather in Zürich?"}],
        tools=[{"type": "function", "function": {"name": "get_weather", "parameters": PARAMETERS}}],
    )
    assert response.choices[0].message.tool_calls[0].function.name == "get_weather"
