interface Libraries {
  formats: Readonly<Record<string, unknown>>;
  /** Those of draft-07 and 2020-12. */
  metaSchemas: readonly unknown[];
}

declare const require: (module: string) => Libraries;

let loaded: Libraries | undefined;

/** The validator cannot wait for `import()`, and a `require` runs only when it is reached. */
export function loadLibraries(): Libraries {
  loaded ??= require("./library-data.cjs");
  return loaded;
}
