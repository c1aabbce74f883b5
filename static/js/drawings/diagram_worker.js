import "../../vendor/mermaid-13.0.0/mermaid.min.js";
import { serve } from "./worker_queue.js";

const MAX_MARKUP_LENGTH = 2_000_000;

serve(async ({ source, dark }) => {
  mermaid.initialize({ theme: dark ? "dark" : "default", securityLevel: "strict", suppressErrorRendering: true });
  return (await mermaid.render("diagram", source)).svg;
}, MAX_MARKUP_LENGTH);
