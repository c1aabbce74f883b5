// What a person has typed and not sent, kept in this browser.

export function loadDraft(name) {
  const kept = localStorage.getItem(`draft:${name}`) ?? "";
  try {
    const draft = JSON.parse(kept);
    if (typeof draft.text === "string") return draft;
  } catch {
    // It is plain text.
  }
  return { text: kept };
}

export function storeDraft(name, draft) {
  draft.text ? localStorage.setItem(`draft:${name}`, JSON.stringify(draft)) : localStorage.removeItem(`draft:${name}`);
}
