# The toolchain of the Scala binding. Spark's jars include the Scala 2.13 compiler.
channels: [conda-forge]
dependencies:
  - openjdk=17
  - pyspark=4.1
