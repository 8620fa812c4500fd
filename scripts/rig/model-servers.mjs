import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { condaProgram } from "./programs.mjs";
import { freePort, run, startServer } from "./system.mjs";

/** Starts a real server on the scripted model of make-model.mjs. Gives its base URL, and `stop`. */
async function serveScriptedModel(start) {
  const folder = mkdtempSync(join(tmpdir(), "deltascope-model-"));
  const model = join(folder, "scripted.gguf");
  run(process.execPath, [join(import.meta.dirname, "make-model.mjs"), model]);
  const port = await freePort();
  const stop = await start({ folder, model, port });
  return {
    url: `http://127.0.0.1:${port}/v1`,
    async stop() {
      await stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export function startLlama(...flags) {
  return serveScriptedModel(({ model, port }) => {
    const args = [
      "-m",
      model,
      "--alias",
      "scripted",
      "--host",
      "127.0.0.1",
      "--port",
      `${port}`,
      "-t",
      "1",
      "--offline",
      ...flags,
    ];
    return startServer(condaProgram("llama-server"), args, `http://127.0.0.1:${port}/health`);
  });
}

export function startOllama() {
  return serveScriptedModel(async ({ folder, port }) => {
    const ollama = condaProgram("ollama");
    const env = {
      OLLAMA_HOST: `127.0.0.1:${port}`,
      OLLAMA_MODELS: join(folder, "models"),
      OLLAMA_NO_CLOUD: "1",
      HOME: folder,
    };
    const stop = await startServer(ollama, ["serve"], `http://127.0.0.1:${port}/`, env);
    copyFileSync(join(import.meta.dirname, "Modelfile"), join(folder, "Modelfile"));
    if (
      run(ollama, ["create", "scripted", "-f", "Modelfile"], {
        cwd: folder,
        stdio: "ignore",
        env: { ...process.env, ...env },
      })
    )
      return stop;
    await stop();
    throw new Error("Ollama did not take the scripted model.");
  });
}
