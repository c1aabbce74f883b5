// The build was made private or deleted. Loading the page again says which.
on("closed", "#live", () => location.reload());
on("htmx:sse:error", "#live", (live, { detail }) => {
  if ([401, 403, 404].includes(detail.status)) location.reload();
});
