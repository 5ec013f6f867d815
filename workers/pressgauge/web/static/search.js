// Omits empty fields from the search URL, so that it is short enough to share.
document.getElementById("search").addEventListener("formdata", ({ formData }) => {
  for (const name of new Set(formData.keys())) {
    if (formData.getAll(name).every((value) => value === "")) formData.delete(name);
  }
});
