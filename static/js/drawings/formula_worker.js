import "../../vendor/katex-0.19.9/katex.min.js";
import { serve } from "./worker_queue.js";

const MAX_MARKUP_LENGTH = 300_000; // a few macros can expand to megabytes

// Without `trust`, KaTeX makes no links, images or classes of the author's choice.
serve(({ source, display }) => katex.renderToString(source, { displayMode: display, strict: "ignore", maxSize: 20 }), MAX_MARKUP_LENGTH);
