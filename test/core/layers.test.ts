import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, it } from "vitest";

const CORE = join(import.meta.dirname, "../../src/core");
const LAYERS =
  "util json http shapes redact schema parsers trace protocol exchange conversation rules digest shelf inspection endpoint replay report diagnose view".split(
    " ",
  );

const rankOf = (path) => LAYERS.indexOf(relative(CORE, path).split(sep)[0].replace(".ts", ""));

it("has no import against the direction of the pipeline", () => {
  const files = readdirSync(CORE, { recursive: true })
    .filter((name) => name.endsWith(".ts") && !name.endsWith(".d.ts"))
    .map((name) => join(CORE, name));
  const backwards = files.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]*)"/g)]
      .filter(([, module]) => rankOf(file) < 0 || rankOf(join(dirname(file), module)) > rankOf(file))
      .map(([, module]) => `${relative(CORE, file)} imports ${module}`),
  );
  expect(backwards).toEqual([]);
});
