// What the browser stores about the user.
import { on } from "../lib/events.js";

// The server formats times, and reads the time zone from this cookie.
document.cookie = `zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

// The next person to use this browser must not see unsent drafts.
on("click", "[data-sign-out]", () => localStorage.clear());
