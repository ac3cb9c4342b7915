"""Export robots as URDF: the model's classes, the eel as such a model, and the file's writer."""
