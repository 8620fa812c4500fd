import fc from "fast-check";

// A fixed seed keeps every run the same; set DELTASCOPE_SEED to explore further.
fc.configureGlobal({ seed: Number(process.env.DELTASCOPE_SEED ?? 20270102), numRuns: 200 });
