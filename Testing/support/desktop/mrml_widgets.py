"""qMRML widgets on a real scene, with only what Slicer's headers let Python reach."""

import slicer
import vtk

from Testing.support.desktop import qt
from Testing.support.desktop.custom import Sealed, lay_out, shared_property, stored_property


class _Choice:
    """A combo box of IDs. Like Slicer's, it keeps its choice while the list changes."""

    def __init__(self, changed):
        self.box = qt.QComboBox()
        self.box.currentIndexChanged.connect(self._announce)
        self._changed = changed
        self._offered = []
        self.current = ""

    def offer(self, names):
        if list(names.items()) == self._offered and (self.current or not names or "" in names):
            return
        self._offered = list(names.items())
        self.box.blockSignals(True)
        self.box.clear()
        for key, name in names.items():
            self.box.addItem(name, key)
        self.box.currentIndex = max(self.box.findData(self.current), 0)
        self.box.blockSignals(False)
        self._announce()

    def choose(self, key):
        self.box.currentIndex = self.box.findData(key)

    def _announce(self):
        previous, self.current = self.current, self.box.currentData or ""
        if self.current != previous:
            self._changed()


class qMRMLWidget(Sealed, qt.QWidget):
    _signals = ("mrmlSceneChanged",)
    _scene = None

    def mrmlScene(self):
        return self._scene

    def setMRMLScene(self, scene):
        self._scene = scene
        self.mrmlSceneChanged.emit(scene)


class _Filter:
    hiddenNodeIDs = stored_property("hiddenNodeIDs", (), "_changed")

    def __init__(self, changed):
        self._changed = changed


class qMRMLNodeComboBox(Sealed, qt.QWidget):
    _signals = ("currentNodeChanged", "currentNodeIDChanged")
    _scene = None
    addEnabled = removeEnabled = selectNodeUponCreation = True
    editEnabled = renameEnabled = False
    baseName = ""
    nodeTypes = stored_property("nodeTypes", (), "_list")
    hideChildNodeTypes = stored_property("hideChildNodeTypes", (), "_list")
    showChildNodeTypes = stored_property("showChildNodeTypes", True, "_list")
    showHidden = stored_property("showHidden", False, "_list")
    noneEnabled = stored_property("noneEnabled", False, "_list")
    noneDisplay = stored_property("noneDisplay", "None", "_list")
    currentNodeID = property(
        lambda self: self._choice.current, lambda self, key: self.setCurrentNodeID(key)
    )

    def __init__(self, parent=None):
        super().__init__(parent)
        self._choice = _Choice(self._announce)
        self._attributes, self._hidden, self._filter = {}, {}, _Filter(self._list)
        self._observations = slicer.util.VTKObservationMixin()
        lay_out(qt.QHBoxLayout(self), self._choice.box)
        self.enabled = False

    def mrmlScene(self):
        return self._scene

    def setMRMLScene(self, scene):
        self._observations.removeObservers()
        self._scene = scene
        if scene is not None:
            for event in scene.NodeAddedEvent, scene.NodeRemovedEvent:
                self._observations.addObserver(scene, event, self._notice)
            self._observations.addObserver(scene, scene.EndBatchProcessEvent, self._list)
        self.enabled = scene is not None
        self._list()

    def addAttribute(self, nodeType, name, value=None):
        self._attributes[nodeType, name] = value
        self._list()

    def sortFilterProxyModel(self):
        return self._filter

    def nodeCount(self):
        return len(self._nodes())

    def nodeFromIndex(self, index):
        return self._nodes()[index]

    def currentNode(self):
        return self._scene.GetNodeByID(self.currentNodeID) if self.currentNodeID else None

    def setCurrentNode(self, node):
        self.setCurrentNodeID("" if node is None else node.GetID())

    def setCurrentNodeID(self, key):
        self._list()
        self._choice.choose(key)

    def _nodes(self):
        if self._scene is None:
            return []
        nodes = {node for kind in self.nodeTypes for node in self._of_class(kind)}
        return sorted(filter(self._accepts, nodes), key=self._scene.IsNodePresent)

    def _of_class(self, kind):
        count = self._scene.GetNumberOfNodesByClass(kind)
        return [self._scene.GetNthNodeByClass(n, kind) for n in range(count)]

    def _accepts(self, node):
        if node.GetID() in self._filter.hiddenNodeIDs:
            return False
        # Slicer does not notice that a listed node has been hidden since.
        if self._hidden.setdefault(node, node.GetHideFromEditors()) and not self.showHidden:
            return False
        for (kind, name), value in self._attributes.items():
            found = node.GetAttribute(name)
            if node.IsA(kind) and (found is None or value not in (None, found)):
                return False
        if not self.showChildNodeTypes:
            return node.GetClassName() in self.nodeTypes
        return not any(map(node.IsA, self.hideChildNodeTypes))

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _notice(self, _scene, _event, node):
        if any(map(node.IsA, self.nodeTypes)):
            self._list()

    def _list(self, *_event):
        none = {"": self.noneDisplay} if self.noneEnabled else {}
        self._choice.offer(none | {node.GetID(): node.GetName() for node in self._nodes()})

    def _announce(self):
        self.currentNodeChanged.emit(self.currentNode())
        self.currentNodeIDChanged.emit(self.currentNodeID)


class qMRMLSegmentSelectorWidget(qMRMLWidget):
    _signals = ("mrmlSceneChanged", "currentNodeChanged", "currentSegmentChanged")
    horizontalLayout = editEnabled = False
    selectNodeUponCreation = True
    noneEnabled = shared_property("noneEnabled", "_nodes")
    segmentationNodeSelectorVisible = shared_property("visible", "_nodes")

    def __init__(self, parent=None):
        super().__init__(parent)
        self._observations = slicer.util.VTKObservationMixin()
        self._choice = _Choice(lambda: self.currentSegmentChanged.emit(self.currentSegmentID()))
        self._nodes = qMRMLNodeComboBox()
        self._nodes.nodeTypes = ["vtkMRMLSegmentationNode"]
        self._nodes.currentNodeChanged.connect(self._follow)
        self.mrmlSceneChanged.connect(self._nodes.setMRMLScene)
        lay_out(qt.QVBoxLayout(self), self._nodes, self._choice.box)

    def currentNode(self):
        return self._nodes.currentNode()

    def currentNodeID(self):
        return self._nodes.currentNodeID

    def currentSegmentID(self):
        return self._choice.current

    def setCurrentNode(self, node):
        self._nodes.setCurrentNode(node)

    def setCurrentSegmentID(self, key):
        self._choice.choose(key)

    def _follow(self, node):
        self._observations.removeObservers()
        if node is not None:
            kind = slicer.vtkSegmentation
            for event in kind.SegmentAdded, kind.SegmentRemoved, kind.SegmentModified:
                self._observations.addObserver(node, event, self._list)
        self._list()
        self.currentNodeChanged.emit(node)

    def _list(self, *_event):
        node = self.currentNode()
        segments = None if node is None else node.GetSegmentation()
        keys = () if segments is None else segments.GetSegmentIDs()
        self._choice.offer({key: segments.GetSegment(key).GetName() for key in keys})
