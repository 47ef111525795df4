"""The `import` back end: poses that another tool estimated for the source videos."""
