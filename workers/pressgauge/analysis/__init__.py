"""The analysis algorithms. They operate on in-memory arrays and use no database, server or Airflow."""
