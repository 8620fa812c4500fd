import { headOf } from "../sources";
import type { Importer, Source, TraceSink } from "../types";

export const har: Importer = {
  form: "HAR file",
  claims: (head) => /^\s*(?:```\w*\s+)?\{\s*"log"\s*:\s*\{/.test(head),

  async read(source: Source, sink: TraceSink): Promise<void> {
    const { Recording } = await import("../recordings/recording");
    const { readHarEntry } = await import("../recordings/har");
    const { jsonEntries } = await import("../recordings/json-entries");
    await new Recording(source, sink, readHarEntry).read(jsonEntries);
  },
};

/** A cassette is YAML, or JSON if its recorder was told so. `firstItem` tells recorders with the same `list` apart. */
function cassette(form: string, list: string, firstItem = ""): Importer {
  const yaml = new RegExp(`^(?:(?:(?:---|[#%\`]|version:|recorded_with:).*| *)\\r?\\n)*${list}:\\s+${firstItem}`);
  const json = new RegExp(`^\\s*\\{\\s*(?:"\\w+"\\s*:[^,]*,\\s*)?"${list}"\\s*:\\s*\\[`);
  return {
    form,
    claims: (head) => yaml.test(head) || (!firstItem && json.test(head)),

    async read(source: Source, sink: TraceSink): Promise<void> {
      const { Recording } = await import("../recordings/recording");
      const { readInteraction } = await import("../recordings/cassette");
      const entries = json.test(await headOf(source))
        ? (await import("../recordings/json-entries")).jsonEntries
        : (await import("../recordings/yaml-entries")).yamlEntries;
      await new Recording(source, sink, readInteraction).read(entries);
    },
  };
}

export const rubyVcr = cassette("Ruby VCR cassette", "http_interactions");
export const goVcr = cassette("go-vcr cassette", "interactions", "- id:");
export const vcrpy = cassette("vcrpy cassette", "interactions");
