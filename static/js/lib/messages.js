// Translated text for scripts. The layout puts it on <body>, because the CSP allows no inline script.
const { yes, copied, failed, offline, stale, signedOut } = document.body.dataset;

export const messages = { yes, copied, failed, offline, stale, signedOut };
