const GITHUB = "https://github.com";

/** Pages that more than one rule rests on. */
export const LINKS = {
  openaiGuide: "https://developers.openai.com/api/docs/guides/structured-outputs",
  openaiTypes: `${GITHUB}/openai/openai-node/blob/7b7d6ca71130d37ec09792c50056b47861f2eccf/src/resources/shared.ts`,
  llamaSchema: `${GITHUB}/ggml-org/llama.cpp/blob/198c6becbcc96341bd1d05bd3922fe450796e956/common/json-schema.cpp`,
  llamaRegex: `${GITHUB}/ggml-org/llama.cpp/pull/26939`,
  xgrammarSchema: `${GITHUB}/mlc-ai/xgrammar/blob/53da3ff8c0db359ecb6d4b41f154308c82a89aaf/cpp/json_schema_converter.cc`,
  validationSpec: "https://json-schema.org/draft/2020-12/json-schema-validation",
  coreSpec: "https://json-schema.org/draft/2020-12/json-schema-core",
} as const;
