' What the cases of visual_basic.rs use.
Enum Size
    Small = 1
    Medium
    Large = 8
End Enum
Structure Point
    Public X, Y As Integer
End Structure
MustInherit Class Shape
    Public Shared Made As Integer
    Private _name As String
    Public Sub New(ByVal name As String)
        _name = name : Made += 1
    End Sub
    Public Property Name() As String
        Get
            Name = _name
        End Get
        Set(ByVal given As String)
            _name = given.Trim
        End Set
    End Property
    Public MustOverride Function Area() As Double
    Public Overrides Function ToString() As String
        Return Name & ":" & Area
    End Function
End Class
Class Square
    Inherits Shape
    Public Property Side() As Integer = 2
    Public Property Tags As New List(Of String)
    Sub New()
        MyBase.New("square")
    End Sub
    Public Overrides Function Area() As Double
        Area = Side ^ 2
    End Function
    Default Public ReadOnly Property Corner(n As Integer) As String
        Get
            Return "c" & n
        End Get
    End Property
End Class
Function Factorial(n As Integer) As Long
    Factorial = 1
    If n < 2 Then Exit Function
    Factorial *= n * Factorial(n - 1)
End Function
Function Unset() As Integer
End Function
Function Greeting(Optional who As String = "you", Optional mark As String = "!")
    Return "hi " & who & mark
End Function
Function Total(ParamArray parts() As Integer) As Integer
    For Each part In parts : Total += part : Next
End Function
Sub Bump(ByRef n As Integer)
    n += 1
End Sub
Function Letters() As String()
    Return {"a", "b"}
End Function
Function IsLong(s As String) As Boolean
    Return Len(s) > 1
End Function
Function Seven() As Integer
    Return 7
End Function
Iterator Function Odds() As IEnumerable(Of Integer)
    Yield 1
    Yield 3
End Function
