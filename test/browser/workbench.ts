export * from "../../scripts/rig/workbench.mjs";
