# The project is the one in $TAPELINE_HOME, or else in ./tapeline-home.
load_from:
  - python_module:
      module_name: tapeline.definitions
      location_name: tapeline
