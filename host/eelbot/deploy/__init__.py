"""Build the firmware into a bundle, and install that on real boards.

`bundle` builds it, from `modules`, `programs` and the `pin_file`, and `bundle_folder` stores it.
`flashing` installs it by USB, and `update/` through the head and bus 2.
"""
