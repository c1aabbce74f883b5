// The entry point that every page loads.
import "./app/clipboard.js";
import "./app/dialogs.js";
import "./app/drawings.js";
import "./app/footnotes.js";
import "./app/forms.js";
import "./app/live.js";
import "./app/menus.js";
import "./app/navigation.js";
import "./app/requests.js";
import "./app/session.js";
