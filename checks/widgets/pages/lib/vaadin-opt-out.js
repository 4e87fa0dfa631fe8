// On localhost Vaadin gathers usage statistics and sends them. This turns that off, if it is imported first.
window.Vaadin = { developmentMode: false };
localStorage.setItem("vaadin.statistics.optout", "true");
