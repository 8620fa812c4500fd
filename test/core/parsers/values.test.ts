import { describe, expect, test } from "vitest";
import { offering, read } from "./read";

const M3 = "]<]minimax[>[";
const DSML = '<｜DSML｜tool_calls><｜DSML｜invoke name="f">';
const argumentsOf = (parsers, text, context) => read(parsers, text, context).toolCalls[0].arguments;

describe("schema typing", () => {
  test.each([
    [undefined, "1", '"1"'],
    [{}, "true", '"true"'],
    [{ type: "string" }, " 0417 ", '" 0417 "'],
    [{ type: "varchar" }, "null", '"null"'],
    [{ type: "integer" }, " +0417\n", "417"],
    [{ type: "uint64" }, "18446744073709551615", "18446744073709551615"],
    [{ type: "integer" }, "2.5", "2.5"],
    [{ type: "integer" }, "many", '"many"'],
    [{ type: "double" }, "-.50", "-0.50"],
    [{ type: "number" }, "5.e3", "5e3"],
    [{ type: "number" }, "Infinity", '"Infinity"'],
    [{ type: ["number", "string"] }, "1e999", '"1e999"'],
    [{ type: "number" }, "", '""'],
    [{ type: "bool" }, "TRUE", "true"],
    [{ type: "boolean" }, "0", "false"],
    [{ type: ["boolean", "integer"] }, "1", "1"],
    [{ type: ["string", "null"] }, "NULL", "null"],
    [{ type: ["string", "object"] }, "[1]", '"[1]"'],
    [{ type: "dict" }, ' {"b": 1.0} ', '{"b": 1.0}'],
    [{ type: "list" }, "[1, 2", '"[1, 2"'],
    [{ type: "array" }, "7", "7"],
    [{ enum: [1, "a"] }, "1", "1"],
    [{ enum: ["1"] }, "1", '"1"'],
    [{ anyOf: [{ type: "string" }, { oneOf: [{ allOf: [{ type: "integer" }] }] }] }, "3", "3"],
    [{ $ref: "#/$defs/loop" }, "3", "3"],
  ])("%j reads %j as %s", (schema, text, json) => {
    const context = offering({ a: schema }, { $defs: { loop: { type: "integer", $ref: "#/$defs/loop" } } });
    const call = `<tool_call>f<arg_key> a </arg_key><arg_value>${text}</arg_value></tool_call>`;
    expect(argumentsOf("/glm47", call, context)).toBe(`{"a":${json}}`);
  });
});

describe("parameter tags", () => {
  test.each([
    ["/qwen3_coder", "<function=f><parameter=a>\n\n x\n\n</parameter></function></tool_call>", { a: "\n x\n" }],
    ["/qwen3_coder", "<function=f><parameter=a>\n</parameter><parameter=b>\r\nx\r\n</parameter>", { a: "", b: "x" }],
    ["/qwen3_coder", "<function=f><parameter=a></function></tool_call></parameter>", { a: "</function></tool_call>" }],
    ["/mimo", "<function=f><parameter=a>null &amp;</parameter></function>", { a: "null &amp;" }],
    ["/glm47", "<tool_call> f </tool_call>", {}],
    ["/glm45", "<tool_call>f\n<arg_key>__proto__</arg_key>\n<arg_value>\nx </arg_value>", { ["__proto__"]: "\nx " }],
    [
      "/hy_v3:x1",
      "<tool_calls:x1><tool_call:x1>f<tool_sep:x1><arg_key:x1>a</arg_key:x1><arg_value:x1></arg_value></arg_value:x1>",
      { a: "</arg_value>" },
    ],
    ["/minimax_m2", "<minimax:tool_call><invoke name=f><parameter name='a'> x </parameter></invoke>", { a: " x " }],
    [
      "/step3",
      '<｜tool_calls_begin｜><｜tool_call_begin｜>function<｜tool_sep｜><steptml:invoke name="f"><steptml:parameter name="a">\n 1 < 2 \n</steptml:parameter>',
      { a: "1 < 2" },
    ],
    [
      "/minicpm5",
      '<function name="f"><param name="a"><![CDATA[</param> ]]]]><![CDATA[>]]></param><param name="b"> x </param>',
      { a: "</param> ]]>", b: " x " },
    ],
    ["/deepseek_v4", `${DSML}<｜DSML｜parameter string="false" name="a">{oops</｜DSML｜parameter>`, { a: "{oops" }],
    ["/deepseek_v41", '<｜DSML｜ tool_calls><｜DSML｜ invoke name="f"></｜DSML｜ invoke></｜DSML｜ calls>', {}],
    [
      "/gigachat35",
      '<｜GCML｜tool_calls><｜GCML｜invoke name="f"><｜GCML｜parameter name="a">1</｜GCML｜parameter></s>',
      { a: "1" },
    ],
    [
      "/kimi_k3",
      '<|open|>tools<|sep|><|open|>call tool="f"<|sep|><|open|>argument key="&quot;&amp;quot;"<|sep|>&amp;<|close|>argument<|sep|>',
      { '"&quot;': "&amp;" },
    ],
    [
      "/minimax_m3",
      `§<tool_call>§<invoke name="f">§<a>\n§<item>§<b> 1§</b>§</item>\n§</a>§</invoke>`.replaceAll("§", M3),
      { a: [{ b: " 1" }] },
    ],
  ])("%s %j", (parsers, text, args) => {
    const { toolCalls, content, warnings } = read(parsers, text);
    expect([toolCalls[0].name, JSON.parse(toolCalls[0].arguments), content, warnings]).toEqual(["f", args, "", []]);
  });

  test("a new parameter ends an unclosed value in qwen3_coder", () => {
    const result = read("/qwen3_coder", "<function=f>\n<parameter=a>\n1\n<parameter=b>\n2\n</parameter>\n</function>");
    expect(result).toMatchObject({ calls: ['f {"a":"1","b":"2"}'], warnings: [{ call: 0 }] });
  });

  test("text between parameters is content", () => {
    const result = read("/qwen3_coder", "<function=f>\nhm\n<parameter=a>1</parameter></function>");
    expect(result).toMatchObject({ content: "hm", calls: ['f {"a":"1"}'], warnings: [{ offset: 13 }] });
  });

  test("a lone undeclared `input` is kept, with a warning", () => {
    const text = `${DSML}<｜DSML｜parameter name="input" string="false">{"a": 1}</｜DSML｜parameter>`;
    expect(read("/deepseek_v4", text, offering({ a: {} }))).toMatchObject({
      calls: ['f {"input":{"a": 1}}'],
      warnings: [{ call: 0 }],
    });
    expect(read("/deepseek_v4", text, offering({ input: {} })).warnings).toEqual([]);
  });

  test("the schema tells an object with a member `item` from an array", () => {
    const text = `§<tool_call>§<invoke name="f">§<a>§<item>1§</item>§</a>`.replaceAll("§", M3);
    const context = offering({ a: { type: "object", additionalProperties: { type: "integer" } } });
    expect(argumentsOf("/minimax_m3", text, context)).toBe('{"a":{"item":1}}');
  });
});

describe("Python literals", () => {
  test.each([
    ["-1", "-1"],
    ["- 2.50e+3", "-2.50e+3"],
    ["+.5", "0.5"],
    ["1_000", "1000"],
    ["-0xFF", "-255"],
    ["123456789012345678901234567890", "123456789012345678901234567890"],
    ["[True, false, None, null,]", "[true,false,null,null]"],
    ["((), (1), (1,), (1, (2, 3)))", "[[],1,[1],[1,[2,3]]]"],
    ["{1: 'a', 'b': {}, None: 2}", '{"1":"a","b":{},"null":2}'],
    [String.raw`'\x41\101\u00e9\U0001F642\t\'\d\\'`, String.raw`"AAé🙂\t'\\d\\"`],
    ["'a\\\nb'", '"ab"'],
    [String.raw`r'\n\''`, String.raw`"\\n\\'"`],
    [`"""a"b\n""" 'c' ''`, '"a\\"b\\nc"'],
    ["'<|tool_call_end|>'", '"<|tool_call_end|>"'],
  ])("%s is %s", (literal, json) => {
    const result = read("/lfm2", `<|tool_call_start|>[ a.b( x = ${literal} , ) ]<|tool_call_end|>`);
    expect(result).toMatchObject({ content: "", calls: [`a.b {"x":${json}}`], warnings: [] });
  });

  test.each([
    ["[f(a=len(')'), b=2), g()]", `f {"a":len(')'), b=2`],
    ["[f(a={(1,): 2}), g()]", 'f {"a":{(1,): 2}'],
    ["[f(a=1+1), g()]", 'f {"a":1+1'],
    ["<|python_start|>[f(1), g()]", "f {1"],
  ])("nothing is evaluated: %s", (text, call) => {
    expect(read("/llama4_pythonic", text)).toMatchObject({
      content: "",
      calls: [call, "g {}"],
      warnings: [{ call: 0 }],
    });
  });

  test("a list of calls counts only at the start", () => {
    expect(read("/pythonic", "Try [f()]")).toMatchObject({ content: "Try [f()]", calls: [] });
  });
});

describe("Gemma literals", () => {
  test.each([
    [
      "/gemma4",
      '<|tool_call>call:f{ <|"|>a:b<|"|> : [1.50, null, x y], c:<|"|>\\n<tool_call|><|"|>}',
      '{"a:b":[1.50,null,"x y"],"c":"\\\\n<tool_call|>"}',
    ],
    ["/gemma4", "<|tool_call>call:f<tool_call|>", "{}"],
    [
      "/functiongemma",
      "<start_function_call>call:f{a:<escape>[1]<escape>,b:<escape>x<escape>,c:true}",
      '{"a":[1],"b":"x","c":true}',
    ],
  ])("%s %j", (parsers, text, json) => {
    expect(read(parsers, text)).toMatchObject({ content: "", calls: [`f ${json}`], warnings: [] });
  });
});

test.each([
  ["/pythonic", `[f(a=${"[(".repeat(3000)}`],
  ["/gemma4", `<|tool_call>call:f${"{a:".repeat(6000)}`],
  ["/minimax_m3", `${M3}<tool_call>${M3}<invoke name="f">${`${M3}<a>`.repeat(1000)}`],
])("%s flags nesting past the limit", (parsers, text) => {
  expect(read(parsers, text).warnings[0].message).toMatch(/512 levels/);
});
