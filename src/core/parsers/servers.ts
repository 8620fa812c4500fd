import type { Server } from "./catalogue";

/** The servers whose parser names are known. */
export const SERVER_TITLES: Readonly<Record<Server, string>> = {
  vllm: "vLLM",
  sglang: "SGLang",
  fastdeploy: "FastDeploy",
  ovms: "OVMS",
};
