// Follows a link to another page as the Back button would, which spares starting the app afresh.
window.followsLinks ??= !document.addEventListener("click", (event) => {
  const link = event.target.closest?.('.jurat a[href^="/ui/"], .report a[href^="/ui/"]');
  const isPlain = !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  // On the same page, controls would keep what the new address leaves out.
  if (link && isPlain && link.pathname !== location.pathname) {
    event.preventDefault();
    history.pushState(null, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
    document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0);
  }
});
