import * as z from "zod";

// The page's security policy forbids eval, which zod would otherwise try. This must run before any schema is made.
z.config({ jitless: true });
