// Delete this file when the folder has another.
