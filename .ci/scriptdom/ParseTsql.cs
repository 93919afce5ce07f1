// Parses every *.sql below the given folders, and prints each error as file:line:column.
using Microsoft.SqlServer.TransactSql.ScriptDom;

int parsed = 0, faults = 0;
foreach (string folder in args)
{
    string[] files = Directory.Exists(folder) ? Directory.GetFiles(folder, "*.sql", SearchOption.AllDirectories) : [];
    if (files.Length == 0)
    {
        Console.WriteLine($"{folder}: error: found no .sql file");
        faults++;
    }
    foreach (string file in files.Order())
    {
        using StreamReader text = File.OpenText(file);
        new TSql150Parser(initialQuotedIdentifiers: true).Parse(text, out IList<ParseError> errors);
        foreach (ParseError error in errors)
        {
            Console.WriteLine($"{file}:{error.Line}:{error.Column}: error: {error.Message}");
        }
        parsed++;
        faults += errors.Count;
    }
}
Console.WriteLine($"ScriptDom: files {parsed}, errors {faults}");
return faults == 0 ? 0 : 1;
