"""The pages under docs/, shown in the app as Help."""
