//! What is particular to SQL Server and its driver.
