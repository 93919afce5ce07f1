//! What the machine promises to those who run it: places, shared code files and `Main`.

use std::rc::Rc;

use bimlc::diagnostic::{Sources, Span};
use bimlc::script::tree::{Piece, PieceKind, Unit};
use bimlc::script::{self, Host, Machine, Runtime, Template};

use super::{CSharp, TestHost, template};

fn code_file(text: &str, sources: &mut Sources) -> Rc<Unit> {
    let span = Span::new(sources.add("code.cs", text), 0..text.len());
    Rc::new(script::parse(CSharp, &[Piece { kind: PieceKind::File, span, text }]).unwrap())
}

#[test]
fn printed_text_keeps_the_line_that_wrote_it_through_a_called_template() {
    let (host, mut sources) = (TestHost::default(), Sources::default());
    let mut machine = Machine::new(&host);
    let inner = template(CSharp, "\n\n\n\n\ninner\n<#= 40 + 2 #>", &mut sources).unwrap();
    let called = Runtime::expand(&mut machine, &inner).unwrap();
    let mut outer = template(CSharp, "first\n<# Write(\"second\"); #>\n<#= called #>last", &mut sources).unwrap();
    let text = Piece { kind: PieceKind::Print, span: Span::default(), text: "string" };
    outer.variables.push(("called".into(), script::parse_type(CSharp, text).unwrap(), Some(called)));
    let printed = machine.expand(&outer).unwrap();
    let file = sources.add_expanded("output", &*printed.text, printed.segments);
    let line_of = |word: &str| printed.text.find(word).map(|at| sources.locate(Span::new(file, at..at + 1)).line);
    assert_eq!(["first", "second", "inner", "42", "last"].map(line_of), [1, 2, 6, 7, 3].map(Some));
}

#[test]
fn an_error_is_at_the_innermost_place() {
    let mut sources = Sources::default();
    let source = "<# Write(new[] { 0 }.Select(Inverse).Sum()); #>\n<#+ int Inverse(int n) {\n return 1 / n; } #>";
    let stop = script::expand(&TestHost::default(), &template(CSharp, source, &mut sources).unwrap()).unwrap_err();
    assert_eq!(sources.locate(stop.0.span.unwrap()).line, 3);
}

#[test]
fn templates_share_the_static_fields_of_a_code_file() {
    let (host, mut sources) = (TestHost::default(), Sources::default());
    let code = vec![code_file("namespace N { public static class Ids { public static int Last = 10; } }", &mut sources)];
    let mut machine = Machine::new(&host);
    let printed = ["<#= ++Ids.Last #>", "<#= ++N.Ids.Last #>"].map(|source| {
        machine.expand(&Template { code: code.clone(), ..template(CSharp, source, &mut sources).unwrap() }).unwrap().text
    });
    assert_eq!(printed, ["11", "12"]);
}

const TASK: &str = r#"
    public partial class ScriptMain : Microsoft.SqlServer.Dts.Tasks.ScriptTask.VSTARTScriptObjectModelBase {
        string word = "ran";
        public void Main() { var o = new { Word = word }; if (o.Word == "") RARE; throw new Exception(o.Word.ToUpper()); }
        void Diagnose() { var b = System.Runtime.GCSettings.IsServerGC; word.GetTypeCode(); new WebClient(); Math.Frob(1); }
    }"#;

#[test]
fn main_runs_on_an_instance_of_its_class() {
    let stop = script::run_main(&TestHost::default(), &[code_file(&TASK.replace("RARE", "Diagnose()"), &mut Sources::default())]);
    assert_eq!(stop.unwrap_err().0.message, "RAN");
}

#[test]
fn only_what_main_can_reach_is_lacking() {
    let lacking = |rare| {
        let units = [code_file(&TASK.replace("RARE", rare), &mut Sources::default())];
        let stops = script::unreachable_members(TestHost::default().classes(), &units);
        stops.into_iter().map(|stop| stop.0.message.replace("bimlc does not implement ", "")).collect::<Vec<_>>()
    };
    assert_eq!(lacking("return"), [""; 0]);
    assert_eq!(
        lacking("Diagnose()"),
        ["`System.Runtime.GCSettings.IsServerGC`", "the member `GetTypeCode`", "the type `WebClient`", "`Math.Frob`"]
    );
}

#[test]
fn a_script_task_leaves_no_cycles_behind() {
    let mut sources = bimlc::diagnostic::Sources::default();
    let code = "class ScriptMain { static ScriptMain last; object self, held; void Main() {
        last = this; self = this; held = Token;
        var list = new List<object> { Token }; list.Add(list);
        var token = Token; string Local() => token; Local(); } }";
    let unit = bimlc::script::task::parse_file(sources.add("a.cs", code), &sources).unwrap();
    bimlc::script::run_main(&TestHost::default(), &[unit]).unwrap();
    assert_eq!(super::TOKEN.with(std::rc::Rc::strong_count), 1);
}
